"""The partitions' audits to one. Money sets a finding's severity only here, once all is added."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from ctxaudit.analysis.parts import TrafficPart
from ctxaudit.analysis.projection import Projection
from ctxaudit.attribution import Spending
from ctxaudit.audit import SEVERITIES, Conclusions, Diagnosis, Result, Rule
from ctxaudit.audit.costly import escalated
from ctxaudit.audit.evaluate import MAX_LOCATIONS
from ctxaudit.audit.floor import floored
from ctxaudit.changes import Remedy
from ctxaudit.config import Settings
from ctxaudit.division.prompt_ids import KnownPrompts
from ctxaudit.results.summary import ScanSummary
from ctxaudit.trace import Calibration, grouped


@dataclass(frozen=True)
class PartitionAudit:
    summary: ScanSummary
    conclusions: Conclusions  # its findings are not yet weighed by money
    raised: set[tuple[str, str, int]]  # those whose remedies make its savings
    prompt_savings: dict[str, tuple[int, int]]
    billed: int  # calls

    @classmethod
    def of(cls, result: Result, summary: ScanSummary, billed: int) -> "PartitionAudit":
        found = [replace(f, remedy=f.remedy and Remedy(f.remedy.change)) for f in result.unweighed]
        kept = {name: getattr(result, name) for name in Conclusions.__match_args__}
        conclusions = replace(Conclusions(**kept), rules=(), findings=found)
        raised = {_name(finding) for finding in result.findings if finding.severity != "info"}
        return cls(summary, conclusions, raised, result.prompt_savings, billed)


class _Sighting(NamedTuple):
    """A finding in one partition."""

    finding: Diagnosis
    judged: int  # calls of its prompt there
    was_raised: bool
    place: tuple[int, str]  # the partition, and the prompt's id there


class Merger:
    def __init__(self) -> None:
        self.summary: ScanSummary | None = None
        self.billed = 0
        self._conclusions: list[Conclusions] = []
        self._sightings: dict[Hashable, list[_Sighting]] = defaultdict(list)
        self._savings: dict[tuple[int, str], tuple[int, int]] = {}
        self._suppressed: set[tuple[str, str, int]] = set()
        self._spending: list[tuple[Spending, dict[str, str]]] = []  # each with its prompts' ids
        self._known = KnownPrompts()

    def add(self, audit: PartitionAudit) -> None:
        number, prompts = len(self._conclusions), audit.summary.prompts
        ids = self._known.add([each.prompt for each in prompts.values()])
        earlier: Counter[Hashable] = Counter()
        for found in audit.conclusions.findings:
            key = ids[found.prompt], found.rule, found.setting
            judged, was_raised = prompts[found.prompt].sums.calls, _name(found) in audit.raised
            renamed = replace(found, prompt=ids[found.prompt])
            sighting = _Sighting(renamed, judged, was_raised, (number, found.prompt))
            self._sightings[key, earlier[key]].append(sighting)
            earlier[key] += 1
        self._savings |= {(number, name): saved for name, saved in audit.prompt_savings.items()}
        self._suppressed |= {(r, ids[prompt], n) for r, prompt, n in audit.conclusions.suppressed}
        self._conclusions.append(replace(audit.conclusions, findings=()))
        self.billed += audit.billed
        self._spending.append((audit.summary.spending, ids))
        if self.summary is None:
            self.summary = audit.summary
        else:
            self.summary.add(audit.summary, ids)

    def conclusions(
        self, rules: Sequence[Rule], projection: Projection, settings: Settings
    ) -> Conclusions:
        assert self.summary
        parts, cost, prompts = self._conclusions, self.summary.sums.cost, self.summary.prompts
        hidden = {(s.rule, s.prompt) for s in settings.suppressions if s.prompt and not s.path}
        findings, sightings, earlier = [], [], Counter[tuple[str, str]]()
        for same in self._sightings.values():
            rule, prompt = same[0].finding.rule, same[0].finding.prompt
            if hidden.isdisjoint([(rule, prompt), (None, prompt)]):  # else it had another id there
                found, calls = same[0].finding, prompts[prompt].sums.calls
                found = _merged(same, calls, projection) if parts[1:] else found
                findings.append(replace(found, ordinal=earlier[rule, prompt]))
                sightings.append(same)
                earlier[rule, prompt] += 1
        findings = floored(findings, cost or 0, projection, settings)
        pairs = zip(findings, sightings, strict=True)
        saved = self._saved({id(s) for f, same in pairs if f.severity != "info" for s in same})
        safe, every = (max(0, sum(column)) for column in zip(*saved, strict=True))
        every, self.summary.spending = max(safe, every), self._spent(saved)
        findings = escalated(findings, rules, cost or 0)
        return Conclusions(
            rules=rules,
            findings=sorted(findings, key=lambda finding: finding.rank),
            cost=cost,
            saving=None if cost is None else every,
            safe_saving=None if cost is None else safe,
            projection=projection,
            unchecked={
                rule: min(part.unchecked[rule] for part in parts)
                for rule in parts[0].unchecked
                if all(rule in part.unchecked for part in parts)
            },
            suppressed=self._suppressed,
            stale_suppressions=[
                entry
                for entry in settings.suppressions
                if all(entry in part.stale_suppressions for part in parts)
            ],
        )

    def _saved(self, raised: set[int]) -> list[list[int]]:
        """In each partition: safely, and in all. It replayed together the remedies that it raised.

        Where the whole log raises others, no replay is at hand, so the least is taken: a remedy
        that falls away takes all its saving with it, and one that is added counts only alone.
        """
        totals = [[part.safe_saving or 0, part.saving or 0] for part in self._conclusions]
        everywhere = (each for same in self._sightings.values() for each in same)
        for place, own in grouped(everywhere, lambda each: each.place).items():
            if all(each.was_raised == (id(each) in raised) for each in own):
                continue
            for risky, together in enumerate(self._savings.get(place, (0, 0))):
                allowed = [each for each in own if risky or not each.finding.risk]
                now = [each.finding.saving or 0 for each in allowed if id(each) in raised]
                gone = (each for each in allowed if each.was_raised and id(each) not in raised)
                left = together - sum(each.finding.saving or 0 for each in gone)
                totals[place[0]][risky] += (max(left, *now) if now else 0) - together
        return totals

    def _spent(self, saved: Sequence[Sequence[int]]) -> Spending:
        whole = Spending({}, [])
        for part, own, counted in zip(self._conclusions, self._spending, saved, strict=True):
            pairs = zip(counted, (part.safe_saving, part.saving), strict=True)
            whole.add(*own, [now / was if was else 0 for now, was in pairs])
        return whole


def _name(finding: Diagnosis) -> tuple[str, str, int]:
    return finding.rule, finding.prompt, finding.ordinal


def _merged(sightings: Sequence[_Sighting], calls: int, projection: Projection) -> Diagnosis:
    """Worded by the worst. `calls` are its prompt's, in the whole log."""

    def badness(each: _Sighting) -> tuple[int, int, int]:
        found = each.finding
        return -SEVERITIES.index(found.severity), found.saving or 0, found.calls

    ranked = sorted(sightings, key=badness, reverse=True)
    worst, found = ranked[0].finding, [each.finding for each in ranked]
    savings = [each.saving for each in found if each.saving is not None]
    stakes = [each.at_stake for each in found if each.at_stake is not None]
    saving = sum(savings) if savings else None
    message = worst.message
    if (judged := ranked[0].judged) < calls:
        message += f" (Seen in one partition: {judged:,} of the prompt's {calls:,} calls.)"
    return replace(
        worst,
        calls=sum(each.calls for each in found),
        message=message,
        risk=next(filter(None, (each.risk for each in found)), None),
        locations=tuple(place for each in found for place in each.locations)[:MAX_LOCATIONS],
        saving=saving,
        projected=projection.of(saving),
        at_stake=None if worst.at_stake is None else sum(stakes),
        part=_joined([each.part for each in found]),
    )


def _joined(parts: Sequence[TrafficPart | None]) -> TrafficPart | None:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts) or len({part.key for part in known}) > 1:
        return None
    values = tuple(dict.fromkeys(value for part in known for value in part.values))
    thread = known[0].thread if len({part.thread for part in known}) == 1 else ""
    return TrafficPart(known[0].key, values, thread)


def pooled(calibrations: Sequence[Sequence[Calibration]]) -> list[Calibration]:
    """The mean of the partitions' medians, by their calls."""
    pool = []
    every = (each for own in calibrations for each in own)
    for key, same in sorted(grouped(every, lambda each: (each.model, each.method)).items()):
        calls = [each.calls for each in same]
        ratio, error = fmean([s.ratio for s in same], calls), fmean([s.error for s in same], calls)
        pool.append(Calibration(*key, sum(calls), ratio, error) if same[1:] else same[0])
    return pool
