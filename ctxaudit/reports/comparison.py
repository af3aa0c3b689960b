"""Before and after, as `whatif` and `plan` both show them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ctxaudit.planning.comparison import Alternative, Comparison, assumed_ratio
from ctxaudit.planning.outcome import Outcome
from ctxaudit.planning.variant import Edit
from ctxaudit.replay import dollars
from ctxaudit.reports.data import totals_data
from ctxaudit.reports.excerpts import clean
from ctxaudit.reports.figures import UNKNOWN, money, per, percent, plural, tokens
from ctxaudit.reports.style import hanging

Cell = str | Text
COLUMNS = 3  # of models in one table


def comparison_data(comparison: Comparison, sessions: int) -> dict[str, Any]:
    before, projection = comparison.before, comparison.projection
    unchanged = Alternative(before, before.bill.cost, before.saving_over(before), None, None)
    everything = [unchanged, *comparison.alternatives]
    outcomes = [_outcome_data(each, comparison, sessions) for each in everything]
    return {
        "before": outcomes[0]["totals"],
        "after": outcomes[1]["totals"],
        "projection": {"unit": projection.unit, "basis": projection.basis},
        "outcomes": outcomes,
    }


def _outcome_data(each: Alternative, comparison: Comparison, sessions: int) -> dict[str, Any]:
    outcome, projected = each.outcome, comparison.projection.of
    saved, premium = outcome.cache_money if each.cost is not None else (None, None)
    steps = [{"change": s.edit.label, "saving_usd": dollars(s.saving)} for s in each.steps or ()]
    return {
        "model": outcome.variant.model,
        "totals": totals_data(outcome.bill, sessions, each.saving)
        | {"cost_usd": dollars(each.cost)},
        "hit_rate": outcome.bill.hit_rate,
        "cost_per_call_usd": _per_call(each.cost, outcome),
        "projected_cost_usd": dollars(projected(each.cost)),
        "projected_saving_usd": dollars(projected(each.saving)),
        "cache_read_saving_usd": dollars(saved),
        "cache_write_premium_usd": dollars(premium),
        "overflowing_calls": outcome.overflows,
        "added_cost_usd": dollars(outcome.added_cost),
        "added_return": each.payback,
        "unpriced_models": sorted(outcome.unpriced),
        "changes": [
            {
                "option": edit.label,
                "change": edit.name,
                "changed_calls": effect.changed,
                "added_calls": effect.added,
                "removed_tokens": effect.removed,
                "assumed_ratio": assumed_ratio(edit),
                "loses": edit.remedy.change.loses,
            }
            for edit, effect in outcome.effects.items()
        ],
        "steps": None if each.steps is None else steps,
    }


def heading(title: str) -> Text:
    return Text(f"\n{title}", "bold")


def paragraph(text: Cell) -> RenderableType:
    return hanging("  ", text)


def bullets(title: str, lines: Iterable[str]) -> Iterator[RenderableType]:
    if items := [hanging("  - ", clean(line)) for line in lines]:
        yield heading(title)
        yield from items


def table(titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> RenderableType:
    """Labels on the left, figures on the right."""
    grid = Table(box=None, padding=(0, 0, 0, 2), header_style="dim", show_header=any(titles))
    for index, title in enumerate(titles):
        grid.add_column(Text(title), justify="right" if index else "left", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def difference(before: float | None, after: float | None) -> Text:
    """As a share. Less is green."""
    if not before or after is None or after == before:
        return Text()
    sign, colour = ("-", "green") if after < before else ("+", "red")
    return Text(sign + percent(abs(after / before - 1)), colour)


def bills(comparison: Comparison, span: str, *, unchanged: bool) -> Iterator[RenderableType]:
    """A column for the traffic as it is, and one for each alternative. `span` is what they cover."""
    before, alternatives = comparison.before, comparison.alternatives
    for start in range(0, len(alternatives), COLUMNS):
        shown = [] if unchanged else alternatives[start : start + COLUMNS]
        columns = [(before, before.bill.cost), *((each.outcome, each.cost) for each in shown)]
        titles = ["", "Before", *(_title(each, comparison) for each in shown)]
        rows: list[list[Cell]] = []
        for label, figure, show in _rows(comparison, span):
            values = [figure(*column) for column in columns]
            if any(value != 0 for value in values) or label.startswith("Cost"):
                rows.append([label, *map(show, values)])
                if len(alternatives) == len(shown) == 1 and show is not percent:
                    rows[-1].append(difference(*values))
        if len(alternatives) > 1:
            rows.append(["", "", *(_cost_change(before, each) for each in shown)])
        yield ""
        yield table([""] * 2 if unchanged else titles + [""] * (len(alternatives) == 1), rows)


def _cost_change(before: Outcome, each: Alternative) -> Text:
    return difference(before.bill.cost, None if each.saving is None else each.cost)


def _rows(
    comparison: Comparison, span: str
) -> list[tuple[str, Callable[[Outcome, int | None], Any], Callable[[Any], str]]]:
    projection = comparison.projection
    return [
        ("Calls", lambda o, _: o.bill.calls, tokens),
        ("Input tokens", lambda o, _: o.bill.input, tokens),
        ("  uncached", lambda o, _: o.bill.input - o.bill.read - o.bill.write, tokens),
        ("  cache reads", lambda o, _: o.bill.read, tokens),
        ("  cache writes", lambda o, _: o.bill.write, tokens),
        ("Output tokens", lambda o, _: o.bill.output, tokens),
        ("Cache hit rate", lambda o, _: o.bill.hit_rate, percent),
        ("Calls that overflow", lambda o, _: o.overflows, tokens),
        (f"Cost of {span}", lambda _, cost: dollars(cost), money),
        ("Cost per call", lambda o, cost: _per_call(cost, o), money),
        (f"Cost {per(projection.unit)}", lambda _, cost: dollars(projection.of(cost)), money),
    ]


def _per_call(cost: int | None, outcome: Outcome) -> float | None:
    """The application's calls bear the cost of those that a change adds."""
    return None if cost is None else dollars(cost / len(outcome.own_calls))


def _title(each: Alternative, comparison: Comparison) -> str:
    return clean(each.outcome.variant.model or "") if comparison.alternatives[1:] else "After"


def verdicts(comparison: Comparison) -> Iterator[RenderableType]:
    for each in comparison.alternatives:
        name = f"{_title(each, comparison)}: " if comparison.alternatives[1:] else ""
        yield Text.assemble(name, _verdict(each, comparison))


def _verdict(each: Alternative, comparison: Comparison) -> Text:
    before, after, projection = comparison.before, each.outcome, comparison.projection
    if each.saving is None:
        verdict = Text(f"The saving is {UNKNOWN}: a price is missing.", "bold")
    elif each.saving == 0:
        verdict = Text("The bill does not change.", "bold")
    else:
        amount = f"{money(dollars(projection.of(abs(each.saving))))} {per(projection.unit)}"
        share = f" ({percent(abs(each.saving) / before.bill.cost)})" if before.bill.cost else ""
        words, colour = ("Saves", "green") if each.saving > 0 else ("Adds", "red")
        verdict = Text(f"{words} {amount}{share}.", f"bold {colour}")
    if after.overflows and after.overflows != before.overflows:
        still = "still " if after.overflows < (before.overflows or 0) else ""
        verdict.append(f" {plural(after.overflows, 'call')} would {still}overflow.", "red")
    return verdict


def explanations(comparison: Comparison) -> Iterator[RenderableType]:
    """What each alternative changes and throws away, and how its bill comes about."""
    several = len(comparison.alternatives) > 1
    for each in comparison.alternatives:
        on = f", on {_title(each, comparison)}" if several else ""
        if each.steps is not None:
            yield heading(f"The cheapest plan that was found{on}")
            yield _steps(each, comparison)
        effects = [e for e in each.outcome.effects if not (several and e.name == "switch-model")]
        if effects:
            yield heading(f"Changes{on}")
        for edit in effects:
            yield paragraph(Text(clean(edit.label), "cyan"))
            yield hanging("    ", _effect(edit, each.outcome))
        if each.outcome.bill.calls > len(each.outcome.own_calls):
            yield paragraph(_added(each))
        if (each.saving or 0) < 0 and each.outcome.bill.input < comparison.before.bill.input:
            yield heading(f"Why fewer tokens cost more{on}")
            yield paragraph(" ".join(_reasons(comparison.before, each.outcome)))


def _steps(each: Alternative, comparison: Comparison) -> RenderableType:
    if not each.steps:
        return paragraph("No safe change, history setting or lifetime does better.")
    projected, unit = comparison.projection.of, per(comparison.projection.unit)
    rows = [
        [
            f"{number}. {step.edit.label}",
            money(dollars(projected(step.saving))),
            money(dollars(projected(step.outcome.cost_beside(comparison.before)))),
            "loses text" if step.edit.remedy.change.loses else "safe",
        ]
        for number, step in enumerate(each.steps, 1)
    ]
    return table(["Step", f"Saves {unit}", "Leaves", ""], rows)


def _effect(edit: Edit, outcome: Outcome) -> Text:
    effect, change = outcome.effects[edit], edit.remedy.change
    if not effect.changed:
        return Text("It changes no call.")
    words = [(change.apply.__doc__ or "").splitlines()[0]]
    size = f"{tokens(abs(effect.removed))} {'fewer' if effect.removed > 0 else 'more'} input tokens"
    words.append(f"{plural(effect.changed, 'call')}{f', {size}' * bool(effect.removed)}.")
    if ratio := assumed_ratio(edit):
        words.append(f"Text is assumed to shrink {ratio:g} to 1.")
    return Text.assemble(" ".join(words), (f" {change.loses}" if change.loses else "", "yellow"))


def _added(each: Alternative) -> str:
    added = [call for call in each.outcome.calls if call.number < 0]
    models = clean(", ".join(sorted({call.model for call in added})))
    words = f"Added: {plural(len(added), 'call')} to {models}, for "
    words += money(dollars(each.outcome.added_cost)) + "."
    if each.payback is not None:
        words += f" Each $1 of that saves {money(round(each.payback, 2))} elsewhere."
    return words


def _reasons(before: Outcome, after: Outcome) -> Iterator[str]:
    old, new = before.bill, after.bill
    if after.variant.model:
        yield f"The calls have the prices of {clean(after.variant.model)}."
    if new.input - new.read > old.input - old.read:
        yield (
            f"The cache serves {percent(new.hit_rate)} of the input, down from"
            f" {percent(old.hit_rate)}, so {tokens(new.input - new.read)} tokens are paid for in"
            f" full, up from {tokens(old.input - old.read)}."
        )
    if after.variant.caching and after.variant.has("history-window", "history-selective"):
        yield (
            "History that slides changes the start of every prompt, and a cache matches only from"
            " the start. --history batch:N cuts seldom, and keeps most of the hits."
        )
    if (premium := after.cache_money.premium - before.cache_money.premium) > 0:
        yield f"The premium on cache writes grows by {money(dollars(premium))}."
    if after.added_cost:
        yield f"The added calls cost {money(dollars(after.added_cost))}."
