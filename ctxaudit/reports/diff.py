"""A comparison in words, and on the terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ctxaudit.excerpts import clean
from ctxaudit.reports.figures import money, per, percent, plural, tokens
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.style import hanging, row
from ctxaudit.reports.text_changes import text_causes
from ctxaudit.scoring.comparison import Comparison, Figures, FindingChange, PromptChange
from ctxaudit.trace import Skipped

# Smaller changes, as a share of the whole, are the noise between two captures.
NOTABLE = 0.02
FEW = 5
_COLOURS = {"gone": "green", "changed": "yellow", "added": "yellow", "unsure": "dim", "and": "dim"}


def headline(comparison: Comparison) -> str:
    before, after = comparison.projected_before_usd, comparison.projected_after_usd
    unit, change = per(comparison.unit), comparison.cost_change_percent
    if comparison.cost_per != "call":
        before, after = comparison.before.cost_usd, comparison.after.cost_usd
        unit = f"per {comparison.cost_per}"
    if before is None or after is None or change is None:
        return f"Cost {unit} cannot be compared: {money(before)} before, {money(after)} now"
    if abs(change) < 0.05:
        return f"Cost is unchanged at {money(after)} {unit}"
    direction = "up" if change > 0 else "down"
    return f"Cost is {direction} {money(abs(after - before))} {unit} ({change:+,.1f}%)"


def rows(comparison: Comparison) -> Iterator[tuple[str, str, str, str]]:
    """A name, the figure before and after, and the change."""
    old, new = comparison.before, comparison.after
    scores = comparison.score_before, comparison.score_after
    yield "Score", str(scores[0]), str(scores[1]), _signed(scores[1] - scores[0])
    if old.calls != new.calls:
        yield "Calls", f"{old.calls:,}", f"{new.calls:,}", _signed(new.calls - old.calls)
    projected = comparison.projected_before_usd, comparison.projected_after_usd
    costs = {
        f"Cost {per(comparison.unit)}": projected,
        "Cost per call": (old.cost_per_call_usd, new.cost_per_call_usd),
    } | {f"Cost per {comparison.cost_per}": (old.cost_usd, new.cost_usd)}
    for name, (before, after) in costs.items():
        change = "" if before is None or after is None else _signed_money(after - before)
        yield name, money(before), money(after), change
    points = _signed(100 * (new.hit_rate - old.hit_rate))
    yield "Cache hit rate", percent(old.hit_rate), percent(new.hit_rate), points and f"{points} pt"
    for name, was, now in _sizes(old, new):
        yield f"Tokens per call: {name}", tokens(was), tokens(now), _signed(now - was)


def finding_causes(comparison: Comparison, statuses: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each rule's change, and a sentence on it."""
    groups: dict[tuple[str, str], list[FindingChange]] = defaultdict(list)
    for change in comparison.findings:
        groups[change.status, change.rule].append(change)
    for (status, rule), (worst, *others) in groups.items():
        if status in statuses:
            where = plural(len(others) + 1, "prompt") if others else f"prompt {worst.prompt}"
            yield status, clean(f"{worst.severity}[{rule}] in {where}: {worst.message}")


def prompt_causes(comparison: Comparison, verbose: bool) -> Iterator[tuple[str, str]]:
    """The prompts whose cost moved: by how much, and what is different about them."""
    whole = max(comparison.projected_before_usd or 0, comparison.projected_after_usd or 0)
    least = 0 if verbose else NOTABLE * whole
    moved = [each for each in comparison.prompts if abs(each.projected_change_usd or 0) > least]
    for change in moved[: None if verbose else FEW]:
        reasons = "; ".join(_reasons(change, comparison)) or "many small changes"
        amount = _signed_money(change.projected_change_usd or 0)
        yield amount, clean(f"prompt {change.prompt}: {reasons}")


def parts(
    comparison: Comparison, skipped: Sequence[Skipped], verbose: bool
) -> Iterator[RenderableType]:
    """The report of `ctxaudit diff`."""
    yield styled_headline(comparison)
    yield ""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in "", "Before", "After", "Change":
        table.add_column(heading, justify="right" if heading else "left")
    for cells in rows(comparison):
        table.add_row(*cells)
    yield table
    findings = list(finding_causes(comparison, ("new", "worse", "gone")))
    if causes := [*findings, *prompt_causes(comparison, verbose)]:
        yield ""
        yield Text("What changed", "bold")
        yield from listed(causes)
    if passages := list(text_causes(comparison, verbose)):
        yield ""
        yield Text("Fixed text and tools", "bold")
        yield from listed(passages)
    if skipped or comparison.notes:
        yield ""
    if skipped:
        yield row("Skipped", *skip_lines(skipped, verbose), style="yellow")
    if comparison.notes:
        yield row("Assumed", *(Text(clean(note), "dim") for note in comparison.notes), style="dim")


def styled_headline(comparison: Comparison) -> Text:
    change = comparison.cost_change_percent or 0
    colour = "" if abs(change) < 100 * NOTABLE else "red" if change > 0 else "green"
    return Text(headline(comparison), f"bold {colour}")


def listed(causes: list[tuple[str, str]]) -> Iterator[RenderableType]:
    width = max((len(head) for head, _ in causes), default=0)
    for head, sentence in causes:
        colour = "green" if head.startswith("-") else _COLOURS.get(head, "red")
        yield hanging(Text(f"{head:{width}}  ", colour), sentence)


def _reasons(change: PromptChange, whole: Comparison) -> Iterator[str]:
    old, new = change.before, change.after
    if old is None or new is None:
        yield "new" if new else "no longer called"
        return
    if old.models != new.models:
        yield f"model {', '.join(old.models)} → {', '.join(new.models)}"
    if abs(new.hit_rate - old.hit_rate) > NOTABLE:
        yield f"hit rate {percent(old.hit_rate)} → {percent(new.hit_rate)}"
    size = sum(old.zones_per_call.values())
    for name, was, now in _sizes(old, new):
        if abs(now - was) > NOTABLE * size:
            yield f"{name} {now - was:+,.0f} tokens per call"
    shares = old.calls / (whole.before.calls or 1), new.calls / (whole.after.calls or 1)
    if abs(shares[1] - shares[0]) > NOTABLE:
        yield f"share of calls {percent(shares[0])} → {percent(shares[1])}"


def _sizes(old: Figures, new: Figures) -> Iterator[tuple[str, float, float]]:
    for zone in {**old.zones_per_call, **new.zones_per_call}:
        was, now = old.zones_per_call.get(zone, 0), new.zones_per_call.get(zone, 0)
        if was or now:
            yield clean(zone).replace("_", " "), was, now
    if old.output_tokens_per_call or new.output_tokens_per_call:
        yield "output", old.output_tokens_per_call, new.output_tokens_per_call


def _signed(change: float) -> str:
    return f"{change:+,.0f}" if round(change) else ""


def _signed_money(change: float) -> str:
    return "+" * (change > 0) + money(change) if round(change, 12) else ""
