"""Before and after, as a table."""

from collections.abc import Callable, Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.excerpts import clean
from ctxaudit.planning.comparison import Alternative, BeforeAndAfter
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import money, per, percent, tokens
from ctxaudit.reports.planning.blocks import Cell, difference, table

COLUMNS = 3  # of models in one table


def bills(comparison: BeforeAndAfter, span: str, *, unchanged: bool) -> Iterator[RenderableType]:
    """A column for the traffic as it is, and one for each alternative, all over one `span`."""
    before, alternatives = comparison.before, comparison.alternatives
    for start in range(0, len(alternatives), COLUMNS):
        shown = [] if unchanged else alternatives[start : start + COLUMNS]
        columns = [(before, before.bill.cost), *((each.outcome, each.cost) for each in shown)]
        titles = ["", "Before", *(title(each, comparison) for each in shown)]
        rows: list[list[Cell]] = []
        for label, figure, show in _rows(comparison, span):
            values = [figure(*column) for column in columns]
            if any(value != 0 for value in values) or label.startswith("Cost"):
                rows.append([label, *map(show, values)])
                if len(alternatives) == len(shown) == 1 and show is not percent:
                    rows[-1].append(difference(*values))
        changes = [_cost_change(before, each) for each in shown]
        if alternatives[1:] and any(changes):
            rows.append(["Change in cost", "", *changes])
        yield from [""] * bool(start)
        yield table([""] * 2 if unchanged else titles + [""] * (len(alternatives) == 1), rows)


def _cost_change(before: Evaluation, each: Alternative) -> Text:
    return difference(before.bill.cost, None if each.saving is None else each.cost)


def _rows(
    comparison: BeforeAndAfter, span: str
) -> list[tuple[str, Callable[[Evaluation, int | None], Any], Callable[[Any], str]]]:
    projection = comparison.projection
    return [
        ("Calls", lambda o, _: len(o.own_calls), tokens),
        ("Added calls", lambda o, _: len(o.calls) - len(o.own_calls), tokens),
        ("Input tokens", lambda o, _: o.bill.input, tokens),
        ("  uncached", lambda o, _: o.bill.input - o.bill.read - o.bill.write, tokens),
        ("  cache reads", lambda o, _: o.bill.read, tokens),
        ("  cache writes", lambda o, _: o.bill.write, tokens),
        ("Output tokens", lambda o, _: o.bill.output, tokens),
        ("Cache hit rate", lambda o, _: o.bill.hit_rate, percent),
        ("Calls that overflow", lambda o, _: o.overflows, tokens),
        (f"Cost of {span}", lambda _, cost: dollars(cost), money),
        ("Cost per call", lambda o, cost: dollars(o.per_call(cost)), money),
        (f"Cost {per(projection.unit)}", comparison.projected, money),
    ]


def title(each: Alternative, comparison: BeforeAndAfter) -> str:
    return clean(each.outcome.variant.model or "") if comparison.alternatives[1:] else "After"
