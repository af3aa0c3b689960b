"""Which of an audit's remedies to write, and the calls that they make."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctxaudit.audit import Diagnosis, Result
from ctxaudit.audit.savings import Pricer
from ctxaudit.catalog import Catalog
from ctxaudit.changes import CHANGES, Remedy
from ctxaudit.engine.signatures import breaks_signature
from ctxaudit.trace import Call, Gap

_BOUND = "the signed thinking blocks in its history would be rejected"
_NOT_AS_SENT = frozenset({Gap.PROMPT, Gap.EXACT_TEXT, Gap.SYSTEM})


class Made(NamedTuple):
    rule: str | None  # None for a change that was asked for outright
    prompt: str
    remedy: Remedy
    risk: str | None


class Left(NamedTuple):
    rule: str
    prompt: str
    reason: str


@dataclass
class Choice:
    calls: dict[int, Call] = field(default_factory=dict)  # by number, of the prompts that change
    made: list[Made] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    saving: int = 0  # picodollars


def is_as_sent(call: Call) -> bool:
    return not call.gaps & _NOT_AS_SENT


def choose(result: Result, *, unsafe: bool, extract: bool) -> Choice:
    choice = Choice()
    by_prompt = defaultdict(list)
    for finding in result.findings:
        by_prompt[finding.prompt].append(finding)
    for prompt, calls in result.log.prompts.items():
        pricer, made = Pricer(calls, result.log), []
        if extract and any(call.zones.retrieved for call in calls):
            change = CHANGES["extract-sentences"]
            made.append(Made(None, prompt, Remedy(change), change.loses))
        for finding in by_prompt[prompt]:
            reason = _obstacle(finding, made, pricer, unsafe)
            if reason or not finding.remedy:
                choice.left.append(Left(finding.rule, prompt, reason))
            else:
                made.append(Made(finding.rule, prompt, finding.remedy, finding.risk))
                if needed := _needed(finding, finding.remedy, pricer):
                    risk = needed.change.loses
                    if unsafe:
                        made.append(Made(finding.rule, prompt, needed, risk))
                    else:
                        reason = f"input has to go, which needs --unsafe. {risk}"
                        choice.left.append(Left(finding.rule, prompt, reason))
        if made:
            _apply(choice, made, pricer, result.log.catalog)
    return choice


def _obstacle(finding: Diagnosis, made: Sequence[Made], pricer: Pricer, unsafe: bool) -> str:
    remedy = finding.remedy
    if remedy is None or not remedy.change.writable:
        return "it takes a change to the application, not to its requests"
    if not any(map(is_as_sent, pricer.calls)):
        return "the log does not hold the requests as they were sent"
    if finding.risk and not unsafe:
        return f"it needs --unsafe. {finding.risk}"
    # One call alone never gains from a cache, and advice or a mended failure may have its price.
    if len(pricer.calls) > 1 and (finding.saving or finding.category == "cache"):
        others = [each.remedy for each in made]
        if (pricer.saving([*others, remedy]) or 0) < (pricer.saving(others) or 0):
            return "it would raise the bill"
    return ""


def _needed(finding: Diagnosis, remedy: Remedy, pricer: Pricer) -> Remedy | None:
    """The lossy change without which the remedy would leave some calls as they are."""
    if not remedy.change.may_need or finding.severity == "info":
        return None
    needed = Remedy(CHANGES[remedy.change.may_need], remedy.params)
    calls = zip(pricer.calls, pricer.changed([remedy]), pricer.changed([needed]), strict=True)
    return needed if any(alone is old and new is not old for old, alone, new in calls) else None


def _apply(choice: Choice, made: Sequence[Made], pricer: Pricer, catalog: Catalog) -> None:
    remedies = [each.remedy for each in made]
    changed = {call.number: call for call in pricer.changed(remedies)}
    pairs = [(call, changed[call.number]) for call in pricer.calls if is_as_sent(call)]
    bound = {old.session for old, new in pairs if breaks_signature(old, new, catalog)}
    pairs = [(old, old if old.session in bound else new) for old, new in pairs]
    is_changed = any(_sent(old) != _sent(new) for old, new in pairs)
    if is_changed:
        choice.calls |= {new.number: new for _, new in pairs}
        choice.made += made
        choice.saving += 0 if bound else pricer.saving(remedies) or 0
    if bound or not is_changed:
        reason = _BOUND if bound else "no mechanical edit mends it; see the fix that `scan` gives"
        told = {(left.rule, left.prompt) for left in choice.left}
        choice.left += [
            Left(each.rule, each.prompt, reason)
            for each in made
            if each.rule and (each.rule, each.prompt) not in told
        ]


def _sent(call: Call) -> tuple[object, ...]:
    markers = [
        [(link.depth, link.block.marker) for link in chain.markers()] for chain in call.chains
    ]
    return call.options, call.own_tokens, markers, [chain.digest for chain in call.chains]
