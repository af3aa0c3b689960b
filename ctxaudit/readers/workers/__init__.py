"""Where tasks run. Start at `interface.py`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ctxaudit.config import Settings
from ctxaudit.readers.workers.cluster import on_cluster
from ctxaudit.readers.workers.interface import Kept, ThisProcess, Work, Workers, bytes_of, fetch
from ctxaudit.readers.workers.processes import in_processes

__all__ = [
    "Kept",
    "ThisProcess",
    "Work",
    "Workers",
    "bytes_of",
    "fetch",
    "in_processes",
    "workers_for",
]

# Bytes of log that pay for starting one more process, when `jobs` is not set.
BYTES_PER_JOB = 32 * 2**20


@contextmanager
def workers_for(settings: Settings, volume: int) -> Iterator[Workers]:
    """For that many bytes of log in files that another process can open."""
    jobs = settings.jobs or min(_cores(), volume // BYTES_PER_JOB)
    if volume and (settings.scheduler or jobs > 1):
        with (
            on_cluster(settings.scheduler) if settings.scheduler else in_processes(jobs) as workers
        ):
            yield workers
    else:
        with tempfile.SpooledTemporaryFile(2**20) as file:
            yield ThisProcess(file)


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)  # Linux only
    return len(usable(0)) if usable else os.cpu_count() or 1
