"""The terminal. Text from a log passes through `excerpts` before it comes here."""

import io
import os
from collections.abc import Iterator
from typing import IO

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ctxaudit.reports.output import emit
from ctxaudit.reports.plain import WIDTH

MAX_WIDTH = 100
MARGIN = 11

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold cyan"}
ZONE_COLOURS = {
    "system": "blue",
    "tools": "magenta",
    "memory": "bright_magenta",
    "retrieved": "green",
    "history": "yellow",
    "tool_results": "cyan",
    "query": "bright_green",
    "unseen": "bright_black",
}


def console(file: IO[str] | None = None, *, is_plain: bool = False) -> Console:
    """Interprets no markup. Plain, and 80 columns wide, unless it writes to a terminal."""
    made = Console(
        file=file,
        force_terminal=False if is_plain else None,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        markup=False,
        emoji=False,
        highlight=False,
    )
    made.width = min(made.width, MAX_WIDTH) if made.is_terminal else WIDTH
    return made


def show(*parts: RenderableType) -> None:
    """Prints to standard output, each part on lines of its own."""
    emit(_drawn(console(), parts))


def plain(*parts: RenderableType) -> str:
    """What `show` would send down a pipe."""
    return "".join(_drawn(console(io.StringIO(), is_plain=True), parts))


def hanging(head: str | Text, body: RenderableType) -> Table:
    """`body`, wrapped to the right of `head`."""
    grid = Table.grid()
    grid.add_column(width=len(head), no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(head, body)
    return grid


def row(label: str, *lines: RenderableType, style: str = "bold") -> RenderableType:
    return hanging(Text(label.ljust(MARGIN), style), Group(*lines))


def unbroken(*pieces: str | Text | tuple[str, str]) -> Text:
    """A line to click or to copy, which may overrun the width."""
    return Text.assemble(*pieces, no_wrap=True, overflow="ignore")


def _drawn(target: Console, parts: tuple[RenderableType, ...]) -> Iterator[str]:
    """Lazy, so that it fails inside `emit`: even a capture flushes the console's file."""
    with target.capture() as capture:
        target.print(Group(*parts), crop=False)
    yield "".join(line.rstrip() + "\n" for line in capture.get().splitlines())
