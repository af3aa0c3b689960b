"""A document in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ctxaudit.experiments.statistics import Interval
from ctxaudit.reports.experiments.document import (
    Curve,
    Grid,
    Headline,
    Listing,
    Remarks,
    Scatter,
    Section,
    SideBySide,
    Toned,
    Writeup,
    tone_of,
)
from ctxaudit.reports.planning.blocks import bullets, heading, paragraph, table
from ctxaudit.reports.style import hanging

BAR, PLOT_COLUMNS, PLOT_ROWS = 30, 51, 10
_STYLES = {"good": "green", "warning": "yellow", "error": "red", "quiet": "dim", "": ""}
_SHADES = "·░▒▓█"


def drawn(document: Writeup) -> Iterator[RenderableType]:
    yield Text(document.subtitle, "dim")
    for section in document.sections:
        yield from _section(section)


def _section(section: Section) -> Iterator[RenderableType]:
    if isinstance(section, Headline):
        yield Text.assemble("\n", _text(section.word), "  ", section.subject, style="bold")
        yield from map(paragraph, section.lines)
    elif isinstance(section, Remarks):
        yield from bullets(section.title, section.lines)
    else:
        yield heading(section.title)
        match section:
            case Listing(_, columns, rows):
                yield table(columns, ([_text(cell) for cell in row] for row in rows))
            case Curve():
                yield _curve(section)
            case Grid():
                yield _grid(section)
            case Scatter():
                yield from _scatter(section)
            case SideBySide():
                yield from _side_by_side(section)


def _text(cell: str | Toned) -> Text:
    return Text(cell) if isinstance(cell, str) else Text(cell.text, _STYLES[cell.tone])


def _curve(curve: Curve) -> RenderableType:
    def row(label: str, score: Interval) -> list[Text]:
        bar = Text(("█" * round(BAR * score.mean)).ljust(BAR, "·"), _STYLES[tone_of(score.mean)])
        bounds = Text(f"({score.low:.0%} to {score.high:.0%})", "dim")
        return [Text(label), bar, Text(f"{score.mean:.0%}"), bounds]

    return table([""] * 4, (row(*point) for point in curve.points), labels=2)


def _grid(grid: Grid) -> RenderableType:
    def cell(score: float | None) -> Text:
        if score is None:
            return Text("-")
        shade = _SHADES[round(score * (len(_SHADES) - 1))]
        return Text(f"{shade * 3} {score:4.0%}", _STYLES[tone_of(score)])

    return table(grid.columns, ([label, *map(cell, scores)] for label, scores in grid.rows))


def _scatter(scatter: Scatter) -> Iterator[RenderableType]:
    (low, high), widest = scatter.span, scatter.widest

    def row_of(quality: float) -> int:
        return round((high - quality) / (high - low) * PLOT_ROWS)

    cells = [[Text(" ")] * PLOT_COLUMNS for _ in range(PLOT_ROWS + 1)]
    cells[row_of(-scatter.margin)] = [Text("╌", "dim")] * PLOT_COLUMNS
    letters = [chr(ord("A") + number % 26) for number in range(len(scatter.dots))]
    taken: set[int] = set()
    for letter, (label, cost, quality) in zip(letters, scatter.dots, strict=True):
        wanted = round(cost / widest * (PLOT_COLUMNS - 1))
        column = min(range(PLOT_COLUMNS), key=lambda each: (each in taken, abs(each - wanted)))
        taken.add(column)
        for row in range(row_of(quality.high), row_of(quality.low) + 1):
            cells[row][column] = Text("│", _STYLES[label.tone])
        cells[row_of(quality.mean)][column] = Text(letter, f"bold {_STYLES[label.tone]}")
    marks = {row_of(value): f"{100 * value:+.0f}" for value in (high, low)} | {row_of(0): "0"}
    for row, line in enumerate(cells):
        yield Text.assemble(f"{marks.get(row, ''):>6} {'┤' if row in marks else '│'}", *line)
    yield Text(f"{'':6} └{'─' * PLOT_COLUMNS}")
    yield Text(f"{'':8}0%{scatter.across:^{PLOT_COLUMNS - 7}}{widest:>5.0%}", "dim")
    for letter, dot in zip(letters, scatter.dots, strict=True):
        yield hanging(f"  {letter}  ", _text(dot.label))
    yield paragraph(Text("│  the 95% interval, in points    ╌  the margin", "dim"))


def _side_by_side(section: SideBySide) -> Iterator[RenderableType]:
    for caption, *texts in section.contrasts:
        yield paragraph(Text(caption, "cyan"))
        pair = Table(box=None, padding=(0, 0, 0, 2), header_style="dim", expand=True)
        for column in section.columns:
            pair.add_column(column, ratio=1, overflow="fold")
        pair.add_row(*map(Text, texts))
        yield Padding(pair, (0, 0, 0, 2))
