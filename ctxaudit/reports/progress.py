"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer

PATIENCE = 2.0  # seconds before it appears


@contextmanager
def progress() -> Iterator[Callable[[int, int | None], None] | None]:
    """A bar on standard error for the bytes read, once a run on a terminal has proved long."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    from ctxaudit.reports.style import console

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
