"""An audit from end to end."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.projection import Projection, project
from ctxaudit.audit.costly import escalated
from ctxaudit.audit.evaluate import PromptAudit
from ctxaudit.audit.finding import Diagnosis
from ctxaudit.audit.floor import floored
from ctxaudit.audit.rule import Rule
from ctxaudit.audit.together import Proposal, made_together
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings, Suppression
from ctxaudit.engine import Edit, Pricer
from ctxaudit.replay import Bill, Replay
from ctxaudit.trace import Trace


@dataclass(frozen=True)
class Conclusions:
    """What an audit found. It holds no call."""

    rules: Sequence[Rule]
    findings: Sequence[Diagnosis]  # worst first
    cost: int | None  # picodollars
    saving: int | None  # from the warnings' and errors' remedies made together
    safe_saving: int | None  # the part that puts no answer at risk
    projection: Projection
    unchecked: dict[str, str]  # rule id to what the log would need
    suppressed: Set[tuple[str, str, int]]  # each by its rule, its prompt and its ordinal
    stale_suppressions: Sequence[Suppression]


@dataclass(frozen=True)
class Result(Conclusions):
    log: Log
    edits: tuple[Edit, ...]  # that make `saving`
    safe_edits: tuple[Edit, ...]
    unweighed: Sequence[Diagnosis]  # the findings, before money has set their severity

    @property
    def trace(self) -> Trace:
        return self.log.trace

    @property
    def bill(self) -> Bill:
        return self.log.replay.bill


def audit(trace: Trace, rules: Sequence[Rule], settings: Settings) -> Result:
    log = Log(Replay(trace, Catalog(settings)))
    projection = project(log.replay)
    findings: list[Diagnosis] = []
    lacking: dict[str, list[str]] = defaultdict(list)
    used: set[Suppression] = set()
    pricers: dict[str, Pricer] = {}
    suppressed = set()
    for calls in log.reported.values():
        prompt_audit, kept = PromptAudit(calls, log), []
        for finding in prompt_audit.run(rules):
            hiding = list(filter(finding.is_hidden_by, settings.suppressions))
            used.update(hiding)
            if hiding:
                suppressed.add((finding.rule, finding.prompt, finding.ordinal))
            kept += [] if hiding else [_projected(finding, prompt_audit.pricer, projection, log)]
        for rule_id, need in prompt_audit.unanswered.items():
            lacking[rule_id].append(need)
        findings += kept
        if kept:
            pricers[calls[0].prompt] = prompt_audit.pricer

    unweighed = findings
    findings = floored(findings, log.replay.bill.cost or 0, projection, settings)
    raised = (f for f in findings if f.severity != "info" and f.saving)
    proposals = (Proposal(pricers[f.prompt], f.remedy, bool(f.risk)) for f in raised if f.remedy)
    safe, every = made_together(log, proposals)
    unchecked = {
        rule: min(needs) for rule, needs in lacking.items() if len(needs) == len(log.reported)
    }
    cost = log.replay.bill.cost
    findings = escalated(findings, rules, cost or 0)
    return Result(
        log=log,
        rules=rules,
        findings=sorted(findings, key=lambda finding: finding.rank),
        cost=cost,
        saving=None if cost is None else every.saving,
        safe_saving=None if cost is None else safe.saving,
        edits=every.edits,
        safe_edits=safe.edits,
        unweighed=unweighed,
        projection=projection,
        unchecked=unchecked,
        suppressed=suppressed,
        stale_suppressions=stale(settings.suppressions, used, rules),
    )


def stale(
    entries: Sequence[Suppression], used: Set[Suppression], rules: Sequence[Rule]
) -> list[Suppression]:
    """Those that hid nothing, though their rules ran."""
    ran = {None, *(rule.id for rule in rules)}
    return [entry for entry in entries if entry not in used and entry.rule in ran]


def _projected(finding: Diagnosis, pricer: Pricer, projection: Projection, log: Log) -> Diagnosis:
    saved = finding.saving
    if len(log.trace.calls) == 1 and finding.remedy and finding.category == "cache":
        saved = pricer.saving_when_repeated(finding.remedy)
        finding = replace(finding, at_stake=finding.at_stake and (saved or finding.at_stake))
    return replace(finding, projected=projection.of(saved))
