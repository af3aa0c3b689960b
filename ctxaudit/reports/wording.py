"""The sentences that several formats share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ctxaudit.audit import Location
from ctxaudit.excerpts import shorten
from ctxaudit.reports.figures import money, per, percent, plural, tokens
from ctxaudit.results.model import Finding, ScanResult
from ctxaudit.scoring.gates import Gate


@dataclass(frozen=True)
class FindingGroup:
    """Findings of one rule, worded by the worst. Prompts share no call, so their savings add up."""

    findings: Sequence[Finding]
    scan: ScanResult

    @property
    def worst(self) -> Finding:
        return self.findings[0]

    @property
    def is_pressing(self) -> bool:
        worst = self.worst
        return worst.fails or (worst.severity != "info" and worst.status != "known")

    @property
    def projected(self) -> float:
        return sum(finding.projected_saving_usd or 0 for finding in self.findings)

    @property
    def reach(self) -> str:
        if self.scan.budgets is not None:
            return some((finding.prompt for finding in self.findings), 3)
        calls = plural(sum(finding.calls for finding in self.findings), "call")
        if len(self.findings) > 1:
            return f"{calls} in {self.places}, the worst shown" + self._part
        name = self.worst.prompt
        title = next((prompt.title for prompt in self.scan.prompts if prompt.id == name), None)
        quoted = f' "{shorten(title, 32)}"' if title else ""
        return f"{calls} of prompt {name}{quoted}{self._part}"

    @property
    def places(self) -> str:
        count, prompts = len(self.findings), {finding.prompt for finding in self.findings}
        return plural(count, "prompt" if len(prompts) == count else "place")

    @property
    def _part(self) -> str:
        return f" ({self.worst.part})" if self.worst.part else ""

    @property
    def saving(self) -> str | None:
        """None for a rule that has no remedy to price."""
        priced = [f.saving_usd for f in self.findings if f.saving_usd is not None]
        if not priced:
            return "saves an unknown amount" if self.worst.remedy else None
        if not (any(priced) or self.projected):
            return "saves no money"
        floor = "at least " * (len(priced) < len(self.findings))
        return f"saves {floor}{_saved(sum(priced), self.projected, self.scan)}"


def entries(scan: ScanResult, *, fold: bool = True) -> list[FindingGroup]:
    """What a baseline knows comes last; otherwise the worst comes first."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for number, finding in enumerate(scan.findings):
        kind: object = finding.rule, finding.severity == "info", finding.status == "known"
        kind = (kind, finding.fix) if finding.part else kind  # each part has its own setting
        groups[kind if fold else number].append(finding)
    return sorted(
        (FindingGroup(findings, scan) for findings in groups.values()),
        key=lambda e: (
            e.worst.status == "known",
            e.worst.severity == "info",
            e.worst.severity == "warning",
            -e.projected,
        ),
    )


def _saved(logged: float | None, projected: float | None, scan: ScanResult) -> str:
    later = f"{money(projected)} {per(scan.projection.unit)}"
    return f"{later} like this" if scan.totals.calls == 1 else f"{money(logged)} ({later})"


def advice(finding: Finding, scan: ScanResult) -> list[str]:
    """The fix, its saving and its risk."""
    saving = FindingGroup([finding], scan).saving
    return [said for said in (finding.fix, saving and f"This {saving}.", finding.risk) if said]


def place(location: Location) -> str:
    return f"{location.file}:{location.line} {location.path}".rstrip()


def source(finding: Finding) -> str | None:
    return f"{finding.source.file}:{finding.source.line}" if finding.source else None


def telling(locations: Sequence[Location]) -> Sequence[Location]:
    """A second place is shown only if it says something that the first does not."""
    first = locations[:2]
    return first if len({(each.excerpt, each.note) for each in first}) > 1 else first[:1]


def what_was_read(scan: ScanResult) -> str:
    totals = scan.totals
    counts = [(totals.calls, "call"), (totals.sessions, "session"), (len(scan.prompts), "prompt")]
    counts = counts if scan.budgets is None else [(len(scan.budgets), "prompt")]
    skipped = f"; {len(scan.skipped):,} skipped" if scan.skipped else ""
    return f"{', '.join(plural(*c) for c in counts)} in {plural(scan.files, 'file')}{skipped}"


def spend(scan: ScanResult) -> str:
    totals = scan.totals
    if totals.cost_usd is None:
        return "unknown: no call has a known price"
    projection = scan.projection
    amount = f"{money(totals.cost_usd)} ({money(projection.cost_usd)} {per(projection.unit)})"
    unpriced = f", plus {plural(totals.unpriced_calls, 'unpriced call')}"
    return "about " * is_estimated(scan) + amount + unpriced * bool(totals.unpriced_calls)


def avoidable(scan: ScanResult) -> list[str]:
    """How much, then how much of that is safe. Empty where nothing is."""
    projection = scan.projection
    if not (projection.saving_usd and projection.cost_usd):
        return []
    amount = _saved(scan.totals.saving_usd, projection.saving_usd, scan)
    safe = (projection.safe_saving_usd or 0) / projection.saving_usd
    part = "all" if safe >= 1 else percent(safe) if safe else "none"
    return [
        f"{amount}, {percent(projection.saving_usd / projection.cost_usd)} of the spend",
        f"{part} of it is free of risk to answer quality",
    ]


def volume(scan: ScanResult) -> str:
    totals = scan.totals
    size = "about " * is_estimated(scan) + tokens(totals.input_tokens)
    output = f", {tokens(totals.output_tokens)} out" if totals.output_tokens else ""
    return f"{size} in ({percent(totals.hit_rate)} read from the cache){output}"


def is_quiet(scan: ScanResult) -> bool:
    """Nothing calls for action."""
    return scan.passed and all(finding.severity == "info" for finding in scan.findings)


def is_estimated(scan: ScanResult) -> bool:
    return any(method.unlogged_calls and not method.exact for method in scan.counting.methods)


def zone_shares(scan: ScanResult) -> dict[str, float]:
    """Of the zones that hold anything, the largest first."""
    total = sum(scan.zones.values())
    ranked = sorted(scan.zones.items(), key=lambda zone: -zone[1])
    return {zone: size / total for zone, size in ranked if size > 0}


def unseen(scan: ScanResult) -> list[str]:
    """What the zone `unseen` is made of, where it is large and the usage shows that."""
    total, start, growth = sum(scan.zones.values()), scan.unseen.start, scan.unseen.growth
    if not start or start + growth < 0.05 * total:
        return []
    return [
        f"unseen: {percent(start / total)} is each session's fixed start (system prompt, tools),"
        f" and {percent(growth / total)} grows as it goes on"
    ]


def unchecked(scan: ScanResult) -> str:
    """A category in which nothing could be checked stands for its rules."""
    whole = {
        each.category: None for each in scan.unchecked if scan.categories[each.category] is None
    }
    rest = sum(each.category not in whole for each in scan.unchecked)
    return ", ".join([*whole, plural(rest, "rule")] if rest else whole)


def verdict(gate: Gate, scan: ScanResult) -> str:
    flag, actual = f"--{gate.name.replace('_', '-')}", gate.actual
    if gate.name == "fail_on_text" and scan.comparison:
        if actual is None:
            why = scan.comparison.fixed_text.unknown
            return f"{flag} {gate.limit}: cannot be checked, since {why}"
        return f"{flag} {gate.limit}: {plural(int(actual), 'passage')} of fixed text {gate.limit}"
    if isinstance(gate.limit, str):
        kind = "new or worse finding" if scan.comparison else "finding"
        return f"{flag} {gate.limit}: {plural(int(actual or 0), kind)} at that level or above"
    flag += f" {gate.limit:g}"
    if actual is None:
        return f"{flag}: cannot be checked, since {_why_unknown(scan)}"
    if gate.name == "min_score":
        return f"{flag}: the score is {actual}"
    unit = "the run" if gate.per == "run" else f"a {gate.per}"
    if gate.name == "max_cost_per_call":
        return f"{flag}: {unit} costs ${actual:.4g}"
    return f"{flag}: the cost of {unit} changed by {actual:+,.1f}%"


def first_step(folded: Sequence[FindingGroup]) -> tuple[FindingGroup, str] | None:
    """Among the worst, the largest sure saving. One that risks answers counts for half."""
    raised = [entry for entry in folded if entry.worst.severity != "info"]
    pressing = [entry for entry in raised if entry.is_pressing] or raised
    if not pressing:
        return None
    entry = min(
        (entry for entry in pressing if entry.worst.severity == pressing[0].worst.severity),
        key=lambda e: (e.worst.confidence == "low", -e.projected / (2 if e.worst.risk else 1)),
    )
    gain = f" It {entry.saving}." if entry.projected else ""
    return entry, f"{entry.worst.fix or entry.worst.message}{gain}"


def savings(scan: ScanResult) -> list[tuple[str, str]]:
    """The rules whose errors and warnings save money, the most first, each with its advice."""
    raised = (each for each in entries(scan) if each.worst.severity != "info" and each.projected)
    return [
        (
            each.worst.rule,
            f"{each.worst.fix} It {each.saving}{', at a risk' * bool(each.worst.risk)}.",
        )
        for each in sorted(raised, key=lambda each: -each.projected)
    ]


def gist(message: str) -> str:
    """Its first sentence."""
    return re.split(r"(?<=[.?!]) (?=[A-Z\d])", message, maxsplit=1)[0]


def some(names: Iterable[str], limit: int | None, separator: str = ", ") -> str:
    """The first few, and a count of the rest."""
    every = list(names)
    shown = every[:limit]
    rest = len(every) - len(shown)
    return separator.join([*shown, f"and {rest:,} more"] if rest else shown)


def _why_unknown(scan: ScanResult) -> str:
    if scan.totals.unpriced_calls:
        return f"no price is known for {some((each.model for each in scan.unpriced), 3)}"
    if scan.totals.cost_per_call_usd is None:
        return "every call was rejected"
    return "the baseline has no cost to compare with"
