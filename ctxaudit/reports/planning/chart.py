"""A conversation's use of its window, as a bar for each call."""

from collections.abc import Iterator
from itertools import accumulate

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.planning.plans.budget import Budget, BudgetLine
from ctxaudit.reports.figures import tokens
from ctxaudit.reports.planning.blocks import Cell, heading, paragraph, table
from ctxaudit.reports.style import ZONE_COLOURS

BAR = 36
ROWS = 8  # evenly spaced calls, besides those at which something happens
# A window that is mostly empty would leave the bars unreadable, so it is not drawn.
LEAST_USE = 0.5
# Each zone has a mark of its own, so the chart reads without colour.
_MARKS = {
    "system": "█",
    "tools": "▓",
    "memory": "◆",
    "history": "▒",
    "tool_results": "▞",
    "retrieved": "▄",
    "query": "▪",
    "reply": "░",
}


def moment(line: BudgetLine, budget: Budget) -> str:
    last = budget.lines[-1]
    turn, step = f"turn {line.turn}", f"step {line.step}"
    return turn if not last.step else step if not last.turn else f"{turn}, {step}"


def chart(budget: Budget) -> Iterator[RenderableType]:
    window, most = budget.window, budget.fullest.input + budget.reserved
    drawn = window if window and most >= LEAST_USE * window else None
    scale = BAR / max(most, drawn or 1)
    columns = {"Input": "input"} | ({"Free": "free"} if window else {})
    if window and budget.chunks:
        columns = {"Input": "input", "Room": "retrieval_room", "Chunks": "chunks_that_fit"}
    rows: list[list[Cell]] = [
        [
            moment(line, budget).replace(", step ", "."),
            _bar(_sizes(line, budget), scale, drawn),
            *(_figure(getattr(line, field)) for field in columns.values()),
        ]
        for line in _shown(budget)
    ]
    held = f"{tokens(budget.reserved)} for the reply, a margin of {tokens(budget.margin)}"
    yield heading(f"A window of {window:,}: {held}" if window else "The prompt")
    yield table(["", "", *columns], rows, labels=2)
    present = [zone for zone in _MARKS if any(_sizes(line, budget)[zone] for line in budget.lines)]
    keys = [Text.assemble(_marks(zone, 1), " ", zone.removeprefix("tool_")) for zone in present]
    yield paragraph(Text("  ").join([*keys, *[Text("│ window")] * bool(drawn)]))
    if "Room" in columns:
        yield paragraph(Text("Room is what is left for retrieval, and Chunks how many fit.", "dim"))


def _shown(budget: Budget) -> list[BudgetLine]:
    lines = budget.lines
    stride = next(n for n in (1, 2, 5, 10, 20, 50, 100, len(lines)) if len(lines) <= n * ROWS)
    notable = {lines[-1], budget.fullest, budget.starvation, budget.overflow}
    return [line for index, line in enumerate(lines) if index % stride == 0 or line in notable]


def _sizes(line: BudgetLine, budget: Budget) -> dict[str, int]:
    sizes = line.zones._asdict() | {"reply": budget.reserved}
    return {zone: sizes[zone] for zone in _MARKS}


def _bar(sizes: dict[str, int], scale: float, window: int | None) -> Text:
    bar = Text()
    for zone, end in zip(sizes, accumulate(sizes.values()), strict=True):
        bar += _marks(zone, round(end * scale) - len(bar))
    bar += Text(" " * (BAR - len(bar)))
    if window:
        edge = round(window * scale)
        bar = Text.assemble(bar[:edge], "│", bar[edge:])
        bar.stylize("red", edge + 1)
    return bar


def _marks(zone: str, count: int) -> Text:
    return Text(_MARKS[zone] * count, ZONE_COLOURS.get(zone, "bright_black"))


def _figure(value: int) -> Text:
    return Text(tokens(value), "red" if value < 0 else "")
