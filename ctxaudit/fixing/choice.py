"""Which of an audit's remedies to write, and why the others are left."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.audit import Diagnosis, Result
from ctxaudit.changes import CHANGES, Remedy
from ctxaudit.engine import Edit, Pricer
from ctxaudit.engine.signatures import breaks_signature
from ctxaudit.engine.verified import HARMFUL
from ctxaudit.trace import Call, grouped

_BOUND = "the signed thinking blocks in its history would be rejected"
_NO_EDIT = "no mechanical edit mends it; see the fix that `scan` gives"
EXTRACT = "--extract"  # the label of the one edit that no rule asks for


class Left(NamedTuple):
    rule: str
    prompt: str
    reason: str


def choose(
    result: Result, held: frozenset[int], *, unsafe: bool, extract: bool
) -> tuple[list[Edit], list[Left]]:
    """`held` are the calls whose requests the log holds."""
    findings = grouped(result.findings, lambda finding: finding.prompt)
    edits, left = list[Edit](), list[Left]()
    for prompt, calls in result.log.reported.items():
        pricer, made, reasons = Pricer(calls, result.log), list[Edit](), dict[str, str]()
        if extract and any(call.zones.retrieved for call in calls):
            made.append(replace(pricer.edit(Remedy(CHANGES["extract-sentences"])), label=EXTRACT))
        is_held = any(call.number in held for call in calls)
        for finding in findings.get(prompt, ()):
            for step in _steps(finding, made, pricer, is_held, unsafe):
                if isinstance(step, Edit):
                    made.append(step)
                else:
                    reasons[finding.rule] = step
        kept, reason = kept_as_sent(made, pricer, held, result.log) if made else (None, "")
        reasons = {each.label: reason for each in made if reason} | reasons
        edits += [replace(each, kept=kept) for each in made if kept is not None]
        left += [Left(rule, prompt, why) for rule, why in reasons.items() if rule != EXTRACT]
    return edits, left


def _steps(
    finding: Diagnosis, made: Sequence[Edit], pricer: Pricer, is_held: bool, unsafe: bool
) -> Iterator[Edit | str]:
    """The edits that mend a finding, and the reason for any that cannot be made."""
    remedy = finding.remedy
    if remedy is None or not remedy.change.writable:
        yield "it takes a change to the application, not to its requests"
    elif not is_held:
        yield "the log does not hold the requests as they were sent"
    elif finding.risk and finding.risk.startswith(HARMFUL):
        yield f"it was {finding.risk}"
    elif finding.risk and not unsafe:
        yield f"it needs --unsafe. {finding.risk}"
    elif _raises_bill(finding, remedy, [each.remedy for each in made], pricer):
        yield "it would raise the bill"
    else:
        yield replace(pricer.edit(remedy), label=finding.rule, warning=finding.risk)
        if finding.severity != "info" and (needed := _needed(remedy, pricer)):
            reason = f"input has to go, which needs --unsafe. {pricer.risk(needed)}"
            yield replace(pricer.edit(needed), label=finding.rule) if unsafe else reason


def _raises_bill(finding: Diagnosis, remedy: Remedy, others: list[Remedy], pricer: Pricer) -> bool:
    """A lone call never gains from a cache, and advice or a mended failure may have its price."""
    if len(pricer.calls) == 1 or not (finding.saving or finding.category == "cache"):
        return False
    return (pricer.saving([*others, remedy]) or 0) < (pricer.saving(others) or 0)


def _needed(remedy: Remedy, pricer: Pricer) -> Remedy | None:
    """The lossy change without which the remedy would leave some calls as they are."""
    if not remedy.change.may_need:
        return None
    needed = Remedy(CHANGES[remedy.change.may_need], remedy.params)
    calls = zip(pricer.calls, pricer.changed([remedy]), pricer.changed([needed]), strict=True)
    return needed if any(alone is old and new is not old for old, alone, new in calls) else None


def kept_as_sent(
    made: Sequence[Edit], pricer: Pricer, held: frozenset[int], log: Log
) -> tuple[frozenset[int] | None, str]:
    """The calls that must stay as they are, and why; None where no other would change."""
    changed = {call.number: call for call in pricer.changed(each.remedy for each in made)}
    pairs = [(call, changed.get(call.number)) for call in pricer.calls]
    catalog = log.catalog
    bound = {old.session for old, new in pairs if new and breaks_signature(old, new, catalog)}
    kept = frozenset(c.number for c in pricer.calls if c.number not in held or c.session in bound)
    if any(not new or as_sent(old) != as_sent(new) for old, new in pairs if old.number not in kept):
        return kept, _BOUND if bound else ""
    return None, _BOUND if bound else _NO_EDIT


def as_sent(call: Call) -> tuple[object, ...]:
    markers = [
        [(link.depth, link.block.marker) for link in chain.markers()] for chain in call.chains
    ]
    return call.options, call.own_tokens, markers, [chain.digest for chain in call.chains]
