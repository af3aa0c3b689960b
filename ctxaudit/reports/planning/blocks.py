"""The pieces that both reports are laid out with."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ctxaudit.excerpts import clean
from ctxaudit.reports.style import hanging

Cell = str | Text


def heading(title: str) -> Text:
    return Text(f"\n{title}", "bold")


def paragraph(text: Cell) -> RenderableType:
    return hanging("  ", text)


def bullets(title: str, lines: Iterable[str]) -> Iterator[RenderableType]:
    if items := [hanging("  - ", clean(line)) for line in lines]:
        yield heading(title)
        yield from items


def table(titles: Sequence[str], rows: Iterable[Sequence[Cell]], labels: int = 1) -> RenderableType:
    """The first columns are labels, and the others figures."""
    grid = Table(box=None, padding=(0, 0, 0, 2), header_style="dim", show_header=any(titles))
    for index, title in enumerate(titles):
        if index < labels:
            grid.add_column(Text(title), no_wrap=True)
        else:
            grid.add_column(Text(title), justify="right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def difference(before: float | None, after: float | None) -> Text:
    """As a share. Less is green."""
    share = after / before - 1 if before and after is not None else 0
    if abs(share) < 0.0005:
        return Text()
    places = int(abs(share) < 0.01 or -1 < share < -0.99)
    return Text(f"{share:+,.{places}%}", "green" if share < 0 else "red")
