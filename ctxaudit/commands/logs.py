"""Reads and replays the logs that a command is given."""

from collections.abc import Sequence

from ctxaudit.analysis.log import Log
from ctxaudit.assembly import load
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.replay import Replay
from ctxaudit.reports.progress import progress


def replayed(paths: Sequence[str], settings: Settings, *, calibrate: bool = True) -> Log:
    catalog = Catalog(settings)
    with progress() as advance:
        return Log(Replay(load(paths, settings, advance, calibrate=calibrate), catalog))
