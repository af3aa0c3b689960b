"""What changed between two audits. Most figures are per call, since two logs differ in size."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ctxaudit.analysis.projection import MONTH_DAYS
from ctxaudit.analysis.totals import Totals
from ctxaudit.audit.rule import SEVERITIES
from ctxaudit.config import Settings
from ctxaudit.scoring.text_changes import TextComparison, compare_text

if TYPE_CHECKING:  # slow to build, and a scan with no baseline needs only the classes below
    from ctxaudit.scoring.baseline import KnownFinding, KnownPrompt, Snapshot

# Two prompts are one, edited, when they share this much of the larger sketch.
SAME_PROMPT = 0.5
# A finding's waste may differ this much between two captures of one application.
NOISE = 1.1
# A fault has spread when it is in twice the share of a prompt's calls, and in this much more.
SPREAD = 0.25
# Under this many calls of a prompt, a share depends on which calls a capture happens to hold.
ENOUGH_CALLS = 20


@dataclass(frozen=True)
class Figures:
    calls: int
    models: tuple[str, ...]
    hit_rate: float
    zones_per_call: Mapping[str, float]
    output_tokens_per_call: float
    cost_per_call_usd: float | None
    sessions: int
    cost_usd: float | None  # of a call, a session or the run, as `cost_per` says


@dataclass(frozen=True)
class FindingChange:
    status: str  # new, worse or gone
    rule: str
    prompt: str
    severity: str
    message: str


@dataclass(frozen=True)
class PromptChange:
    prompt: str
    before: Figures | None  # None for a prompt that is new
    after: Figures | None  # None for one that is gone
    projected_change_usd: float | None  # its part of the whole change


@dataclass(frozen=True)
class Comparison:
    score_before: int
    score_after: int
    before: Figures
    after: Figures
    cost_per: str  # call, session or run
    cost_change_percent: float | None
    unit: str  # both projections are of the same number of calls
    projected_before_usd: float | None
    projected_after_usd: float | None
    findings: tuple[FindingChange, ...]
    prompts: tuple[PromptChange, ...]  # the largest change first
    fixed_text: TextComparison
    notes: tuple[str, ...]


def compare(old: Snapshot, new: Snapshot, settings: Settings) -> Comparison:
    earlier = _earlier_prompts(old.prompts, new.prompts)
    unit, volume = _volume(old, new, settings.calls_per_day)
    before, after = old.totals.cost_per_call_usd, new.totals.cost_per_call_usd
    per = settings.cost_per
    prompts = _prompt_changes(old, new, earlier, volume, per)
    text = compare_text(old, new, earlier, volume, settings.excerpts)
    return Comparison(
        score_before=old.score,
        score_after=new.score,
        before=_figures(old.totals, old.zones, old.prompts, per),
        after=_figures(new.totals, new.zones, new.prompts, per),
        cost_per=per,
        cost_change_percent=_change(cost_per(per, old.totals), cost_per(per, new.totals)),
        unit=unit,
        projected_before_usd=None if before is None else before * volume,
        projected_after_usd=None if after is None else after * volume,
        findings=tuple(_finding_changes(old, new, earlier)),
        prompts=tuple(sorted(prompts, key=lambda p: (-abs(p.projected_change_usd or 0), p.prompt))),
        fixed_text=text,
        notes=(*_notes(old, new), *text.notes()),
    )


def cost_per(unit: str, totals: Totals) -> float | None:
    """Of a call, of a session or of the whole run. Unknown if any call has no price."""
    if unit == "call" or totals.cost_per_call_usd is None:
        return totals.cost_per_call_usd
    return (totals.cost_usd or 0) / (max(1, totals.sessions) if unit == "session" else 1)


def assumptions(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """What each side's figures rest on, for a reader who sees neither's own report."""
    yield from (f"{name}: {s.alert}" for name, s in (("Before", old), ("After", new)) if s.alert)
    for note in dict.fromkeys([*old.notes, *new.notes]):
        side = "After: " if note not in old.notes else "Before: " if note not in new.notes else ""
        yield side + note


def _earlier_prompts(old: Sequence[KnownPrompt], new: Sequence[KnownPrompt]) -> dict[str, str]:
    """New id to old id. An id that has vanished may be that of a prompt since edited."""
    kept = {prompt.id for prompt in old} & {prompt.id for prompt in new}
    vanished: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for prompt in old:
        for mark in () if prompt.id in kept else prompt.sketch:
            vanished[mark].append((prompt.id, len(prompt.sketch)))
    earlier = {name: name for name in kept}
    for prompt in new:
        shared = Counter(match for mark in prompt.sketch for match in vanished.get(mark, ()))
        for (name, size), count in shared.most_common(1):
            if count >= SAME_PROMPT * max(size, len(prompt.sketch)):
                earlier.setdefault(prompt.id, name)
    return earlier


def _finding_changes(
    old: Snapshot, new: Snapshot, earlier: Mapping[str, str]
) -> Iterator[FindingChange]:
    def change(status: str, found: KnownFinding) -> FindingChange:
        return FindingChange(status, found.rule, found.prompt, found.severity, found.message)

    known = _by_prompt(old.findings)
    before, after = ({prompt.id: prompt.totals for prompt in side.prompts} for side in (old, new))
    for now in _by_prompt(new.findings).values():
        was = known.get((now.rule, earlier.get(now.prompt)))
        if was is None:
            yield change("new", now)
        elif _is_graver(was, now) or _has_grown(was, now, before[was.prompt], after[now.prompt]):
            yield change("worse", now)
    remaining = {(finding.rule, earlier.get(finding.prompt)) for finding in new.findings}
    for key, finding in known.items():
        if key not in remaining and new.ran(finding.rule):
            yield change("gone", finding)


def _by_prompt(findings: Iterable[KnownFinding]) -> dict[tuple[str, str | None], KnownFinding]:
    """A rule may fire on several parts of a prompt. The worst comes first, and stands for all."""
    folded: dict[tuple[str, str | None], KnownFinding] = {}
    for finding in findings:
        worst = folded.setdefault((finding.rule, finding.prompt), finding)
        if worst is not finding and finding.severity != "info":
            saving = (worst.saving_usd or 0) + (finding.saving_usd or 0) or None
            both = {"calls": worst.calls + finding.calls, "saving_usd": saving}
            folded[finding.rule, finding.prompt] = worst.model_copy(update=both)
    return folded


def _is_graver(was: KnownFinding, now: KnownFinding) -> bool:
    if was.severity == "warning" and now.costly:
        # Its share of the bill also grows when the rest shrinks, as when another fault is mended.
        return (now.saving_usd or 0) / now.calls > NOISE * (was.saving_usd or 0) / was.calls
    return SEVERITIES.index(now.severity) < SEVERITIES.index(was.severity)


def _has_grown(was: KnownFinding, now: KnownFinding, before: Totals, after: Totals) -> bool:
    """Whether it wastes twice as much of a dearer call or, wasting nothing, is in far more."""
    if now.severity != was.severity or min(before.calls, after.calls) < ENOUGH_CALLS:
        return False
    if was.saving_usd and now.saving_usd:
        # Mending another fault can leave this one more to save, but then calls cost less.
        old_cost, new_cost = before.cost_per_call_usd or 0, after.cost_per_call_usd or 0
        has_doubled = now.saving_usd / after.served >= 2 * was.saving_usd / before.served
        return has_doubled and new_cost > NOISE * old_cost
    share = was.calls / before.calls
    return now.calls / after.calls >= max(2 * share, share + SPREAD)


def _prompt_changes(
    old: Snapshot, new: Snapshot, earlier: Mapping[str, str], volume: float, per: str
) -> Iterator[PromptChange]:
    def figures(prompt: KnownPrompt | None) -> Figures | None:
        return _figures(prompt.totals, prompt.zones, [prompt], per) if prompt else None

    def projected(prompt: KnownPrompt | None, whole: Snapshot) -> float | None:
        if prompt is None:
            return 0
        cost = prompt.totals.cost_per_call_usd
        billed = max(1, whole.totals.served - whole.totals.unpriced_calls)
        return cost and cost * prompt.totals.served / billed * volume

    unpaired = {prompt.id: prompt for prompt in old.prompts}
    pairs: list[tuple[str, KnownPrompt | None, KnownPrompt | None]] = [
        (now.id, unpaired.pop(earlier.get(now.id, now.id), None), now) for now in new.prompts
    ]
    for name, was, now in [*pairs, *((was.id, was, None) for was in unpaired.values())]:
        before, after = projected(was, old), projected(now, new)
        change = None if before is None or after is None else after - before
        yield PromptChange(name, figures(was), figures(now), change)


def _figures(
    totals: Totals, zones: Mapping[str, int], prompts: Sequence[KnownPrompt], per: str
) -> Figures:
    return Figures(
        calls=totals.calls,
        models=tuple(sorted({model for prompt in prompts for model in prompt.models})),
        hit_rate=totals.hit_rate,
        zones_per_call={zone: tokens / totals.served for zone, tokens in zones.items()},
        output_tokens_per_call=totals.output_tokens / totals.served,
        cost_per_call_usd=totals.cost_per_call_usd,
        sessions=totals.sessions,
        cost_usd=cost_per(per, totals),
    )


def _volume(old: Snapshot, new: Snapshot, calls_per_day: float | None) -> tuple[str, float]:
    """The unit, and the calls billed in it: a month's, if either side knows them."""
    if calls_per_day:
        return "month", calls_per_day * MONTH_DAYS
    side = next((side for side in (new, old) if side.projection.unit == "month"), new)
    return side.projection.unit, side.projection.calls


def _change(before: float | None, after: float | None) -> float | None:
    if before is None or after is None or (after and not before):
        return None
    return round(100 * (after / before - 1), 6) if before else 0.0


def _notes(old: Snapshot, new: Snapshot) -> Iterator[str]:
    rules = {rule for s in (old, new) for rule in s.rules or (f.rule for f in s.findings)}
    if lone := sorted(rule for rule in rules if old.ran(rule) != new.ran(rule)):
        names = ", ".join(lone[:3]) + f" and {len(lone) - 3} more" * (len(lone) > 3)
        yield f"Only one side ran {names}: the two scores cannot be compared."
    if old.counting.setting != new.counting.setting:
        methods = f"{old.counting.tokenizer} and {new.counting.tokenizer}"
        yield f"The two sides were counted differently ({methods}): part of the change may be that."
    if old.price_list != new.price_list:
        yield "The two sides were priced from different lists: part of the change may be that."
    if old.price_date != new.price_date:
        dates = f"{old.price_date} and {new.price_date}"
        yield f"The two sides were priced on different dates ({dates}): prices may have changed."
