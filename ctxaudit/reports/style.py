"""The terminal. Text from a log passes through `excerpts` before it comes here."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import IO

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

WIDTH = 80
MAX_WIDTH = 100
PATIENCE = 2.0  # seconds before a progress bar appears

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
    return _drawn(console(io.StringIO(), is_plain=True), parts)


def emit(text: str) -> None:
    """Writes UTF-8 to standard output. A reader that has left, such as `head`, is no error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def hanging(head: str | Text, body: RenderableType) -> Table:
    """`body`, wrapped to the right of `head`."""
    grid = Table.grid()
    grid.add_column(width=len(head), no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(head, body)
    return grid


def unbroken(*pieces: str | Text | tuple[str, str]) -> Text:
    """A line to click or to copy, which may overrun the width."""
    return Text.assemble(*pieces, no_wrap=True, overflow="ignore")


@contextmanager
def progress() -> Iterator[Callable[[int, int | None], None] | None]:
    """A bar on standard error for the bytes read, once a run on a terminal has proved long."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console(sys.stderr), transient=True, redirect_stdout=False)
    reading = bar.add_task("Reading", total=None)
    auditing = bar.add_task("Auditing", total=None, visible=False)

    def advance(done: int, total: int | None) -> None:
        bar.update(reading, completed=done, total=total)
        bar.update(auditing, visible=total is not None and done >= total)

    timer = Timer(PATIENCE, bar.start)
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        bar.live.stop()


def _drawn(target: Console, parts: tuple[RenderableType, ...]) -> str:
    with target.capture() as capture:
        target.print(Group(*parts), crop=False)
    return "".join(line.rstrip() + "\n" for line in capture.get().splitlines())
