"""The partitions' audits to one. Money sets a finding's severity only here, once all is added."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from statistics import fmean
from typing import NamedTuple

from ctxaudit.analysis.parts import TrafficPart
from ctxaudit.analysis.projection import Projection
from ctxaudit.audit import SEVERITIES, Conclusions, Diagnosis, Result, Rule
from ctxaudit.audit.costly import escalated
from ctxaudit.audit.evaluate import MAX_LOCATIONS
from ctxaudit.audit.floor import floored
from ctxaudit.audit.result import stale
from ctxaudit.changes import Remedy
from ctxaudit.config import Settings, Suppression
from ctxaudit.division.ledger import Ledger, Price
from ctxaudit.division.pricing import Basket, Order, Pricing, Reach, threads_in
from ctxaudit.division.prompt_ids import KnownPrompts
from ctxaudit.results.summary import ScanSummary
from ctxaudit.trace import Calibration, grouped

ABOUT_AS_LARGE = 0.9  # of the most tokens at stake in a call


def for_partitions(settings: Settings, count: int) -> Settings:
    """The floor in dollars needs the whole log's volume, and a suppression its ids and files."""
    floor = 0 if count > 1 else settings.min_saving_usd
    return replace(settings, min_saving_usd=floor, suppressions=())


@dataclass(frozen=True)
class PartitionAudit:
    summary: ScanSummary
    conclusions: Conclusions  # its findings are not yet weighed by money
    orders: list[Order | None]  # one for each of them
    raised: set[tuple[str, str, int]]  # those whose remedies make its savings
    threads: dict[str, Reach]  # by prompt
    whole: set[str]  # the prompts of which it borrows no call
    billed: int  # calls

    @classmethod
    def of(cls, result: Result, summary: ScanSummary, billed: int) -> "PartitionAudit":
        found = [replace(f, remedy=f.remedy and Remedy(f.remedy.change)) for f in result.unweighed]
        kept = {name: getattr(result, name) for name in Conclusions.__match_args__}
        conclusions = replace(Conclusions(**kept), rules=(), findings=found)
        orders = [Order.of(finding, result.log) for finding in result.unweighed]
        raised = {_name(finding) for finding in result.findings if finding.severity != "info"}
        own, replayed = result.log.reported, result.log.prompts
        threads = {prompt: threads_in(calls) for prompt, calls in own.items()}
        whole = {prompt for prompt, calls in own.items() if len(calls) == len(replayed[prompt])}
        return cls(summary, conclusions, orders, raised, threads, whole, billed)


class _Sighting(NamedTuple):
    """A finding in one partition."""

    finding: Diagnosis
    judged: int  # calls of its prompt there
    order: Order | None


class Merger:
    def __init__(self) -> None:
        self.summary: ScanSummary | None = None
        self.billed = 0
        self._known, self._ledger = KnownPrompts(), Ledger()
        self._conclusions: list[Conclusions] = []
        self._sightings: dict[Hashable, list[_Sighting]] = defaultdict(list)
        self._suppressed: set[tuple[str, str, int]] = set()
        self._used: set[Suppression] = set()

    def add(self, audit: PartitionAudit) -> None:
        prompts, concluded = audit.summary.prompts, audit.conclusions
        ids = self._known.add([each.prompt for each in prompts.values()], audit.whole)
        earlier, alone = Counter[Hashable](), dict[Hashable, int]()
        made, advised = (dict[Hashable, tuple[str, Order]]() for _ in range(2))
        for found, order in zip(concluded.findings, audit.orders, strict=True):
            kind = ids[found.prompt], found.rule, found.setting
            key: Hashable = kind, earlier[kind]
            earlier[kind] += 1
            renamed = replace(found, prompt=ids[found.prompt])
            self._sightings[key].append(_Sighting(renamed, prompts[found.prompt].sums.calls, order))
            alone[key] = found.saving or 0
            if order and found.saving != 0:  # a zero may hide a loss, so it is priced again
                (made if _name(found) in audit.raised else advised)[key] = found.prompt, order
        savings = concluded.safe_saving or 0, concluded.saving or 0
        pricing = Pricing(alone, *savings, audit.summary.spending)
        self._ledger.add(ids, audit.threads, Basket(made, advised), pricing)
        self._conclusions.append(replace(concluded, findings=()))
        self.billed += audit.billed
        if self.summary is None:
            self.summary = audit.summary
        else:
            self.summary.add(audit.summary, ids)

    def conclusions(
        self, rules: Sequence[Rule], projection: Projection, settings: Settings, price: Price
    ) -> Conclusions:
        assert self.summary
        parts, cost, ledger = self._conclusions, self.summary.sums.cost, self._ledger
        merged = dict(self._findings(settings))
        wanted = {
            key: (f.prompt, order) for key, (f, order) in merged.items() if order and f.saving
        }
        while True:  # new prices can move a finding across the floor
            findings = [
                _saving(found, ledger.saving_of(key), projection) if parts[1:] else found
                for key, (found, _) in merged.items()
            ]
            findings = floored(findings, cost or 0, projection, settings)
            weighed = zip(merged, findings, strict=True)
            raised = {key for key, found in weighed if found.saving and found.severity != "info"}
            if not ledger.settle(wanted, raised, price):
                break
        safe, every, self.summary.spending = ledger.totals()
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
            stale_suppressions=stale(settings.suppressions, self._used, rules),
        )

    def _findings(
        self, settings: Settings
    ) -> Iterator[tuple[Hashable, tuple[Diagnosis, Order | None]]]:
        assert self.summary
        earlier = Counter[tuple[str, str]]()
        for key, same in self._sightings.items():
            rule, prompt = same[0].finding.rule, same[0].finding.prompt
            found, order = _merged(same, self.summary.prompts[prompt].sums.calls)
            if hiding := set(filter(found.is_hidden_by, settings.suppressions)):
                self._used |= hiding
                self._suppressed.add((rule, prompt, earlier[rule, prompt]))
            else:
                yield key, (replace(found, ordinal=earlier[rule, prompt]), order)
            earlier[rule, prompt] += 1


def _name(finding: Diagnosis) -> tuple[str, str, int]:
    return finding.rule, finding.prompt, finding.ordinal


def _merged(sightings: Sequence[_Sighting], calls: int) -> tuple[Diagnosis, Order | None]:
    """With the words and the remedy of the worst. `calls` are its prompt's, in the whole log."""
    ranked = _worst_first(_of_raised_parts(_as_priced(sightings)))
    (worst, judged, order), found = ranked[0], [each.finding for each in ranked]
    savings = [each.saving for each in found if each.saving is not None]
    stakes = [each.at_stake for each in found if each.at_stake is not None]
    has_floor = not (_is_unweighed(worst) or _for_most_calls(found, _is_unweighed))
    message = worst.message
    if judged < calls:
        message += f" (Figures of the worst partition: {judged:,} of the prompt's {calls:,} calls.)"
    finding = replace(
        worst,
        calls=sum(each.calls for each in found),
        message=message,
        risk=next(filter(None, (each.risk for each in found)), None),
        locations=tuple(place for each in found for place in each.locations)[:MAX_LOCATIONS],
        files=frozenset[str]().union(*(each.files for each in found)),
        saving=sum(savings) if savings else None,
        is_unpriced=_for_most_calls(found, _is_unpriced),
        at_stake=sum(stakes) if has_floor else None,
        part=_joined([each.part for each in found]),
    )
    if order:
        reach = reduce(Reach.plus, (each.order.reach for each in ranked if each.order))
        order = Order(order.remedy, reach, bool(finding.risk))
    return finding, order


def _worst_first(sightings: Sequence[_Sighting]) -> list[_Sighting]:
    """A rule words its finding, and may size its remedy, by the call with the most at stake."""
    gravest = min((each.finding.severity for each in sightings), key=SEVERITIES.index)
    most = max(each.finding.tokens for each in sightings if each.finding.severity == gravest)

    def badness(each: _Sighting) -> tuple[int, bool, int, int]:
        found = each.finding
        is_largest = found.tokens >= ABOUT_AS_LARGE * most
        return -SEVERITIES.index(found.severity), is_largest, found.saving or 0, found.calls

    return sorted(sightings, key=badness, reverse=True)


def _as_priced(sightings: Sequence[_Sighting]) -> Sequence[_Sighting]:
    """A rule about money warns where it has no price. Where most calls have one, those decide."""
    findings = [each.finding for each in sightings]
    if _for_most_calls(findings, _is_unpriced) or all(map(_is_unweighed, findings)):
        return sightings

    def judged(found: Diagnosis) -> Diagnosis:
        is_guess = found.is_unpriced and found.severity == "warning" and not found.part
        return replace(found, severity="info") if is_guess else found

    return [each._replace(finding=judged(each.finding)) for each in sightings]


def _for_most_calls(found: Sequence[Diagnosis], holds: Callable[[Diagnosis], bool]) -> bool:
    return 2 * sum(each.calls for each in filter(holds, found)) > sum(each.calls for each in found)


def _is_unpriced(finding: Diagnosis) -> bool:
    return finding.is_unpriced


def _is_unweighed(finding: Diagnosis) -> bool:
    return finding.at_stake is None


def _of_raised_parts(sightings: Sequence[_Sighting]) -> Sequence[_Sighting]:
    """Advice on one project or model is no part of a warning about another."""
    raised = [each.finding.part for each in sightings if each.finding.severity != "info"]
    if not raised or None in raised:
        return sightings
    values = {(part.key, value) for part in raised if part for value in part.values}

    def is_within(part: TrafficPart | None) -> bool:
        return part is not None and all((part.key, value) in values for value in part.values)

    return [each for each in sightings if is_within(each.finding.part)]


def _saving(finding: Diagnosis, saving: int, projection: Projection) -> Diagnosis:
    """Where only money is at stake, the saving is the stake."""
    if finding.saving and saving != finding.saving:
        stake = None if finding.at_stake is None else saving
        finding = replace(finding, saving=saving, at_stake=stake)
    return replace(finding, projected=projection.of(finding.saving))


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
