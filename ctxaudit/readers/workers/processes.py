"""Other processes on this machine."""

import atexit
import gc
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ctxaudit.readers.workers.interface import Kept, T, Work, Workers, mapped, perform


class _Processes(Workers):
    """Keeps things in a private folder."""

    def __init__(self, pool: Any, count: int, folder: str) -> None:
        self._pool, self.count, self._folder = pool, count, folder

    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any:
        return self._pool.submit(_done_to_files, self._folder, work, *arguments)

    def _finish(self, task: Any) -> tuple[Any, list[Kept]]:
        result, paths = task.result()
        return result, paths


class _KeptFile(NamedTuple):
    path: Path

    def mapped(self) -> memoryview:
        with self.path.open("rb") as file:
            return mapped(file)


def _done_to_files(folder: str, work: Work[T], *arguments: Any) -> tuple[T, list[_KeptFile]]:
    result, kept = perform(work, *arguments)
    own = tempfile.mkdtemp(dir=folder)
    paths = [Path(own, str(number)) for number in range(len(kept))]
    for path, data in zip(paths, kept, strict=True):
        path.write_bytes(data)
    return result, list(map(_KeptFile, paths))


@contextmanager
def in_processes(count: int) -> Iterator[Workers]:
    from loky import ProcessPoolExecutor

    with tempfile.TemporaryDirectory(prefix="ctxaudit-", ignore_cleanup_errors=True) as folder:
        pool = ProcessPoolExecutor(
            count, context=_forking(), initializer=_serve, initargs=(os.getpid(), folder)
        )
        try:
            with _interrupts_held():
                pool.submit(int)  # the first task starts every worker
            yield _Processes(pool, count, folder)
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
        pool.shutdown()


def _forking() -> object:
    """A forked worker has nothing left to import. That is safe on Linux, with no other thread."""
    from multiprocessing import get_context

    is_alone = len(list(Path("/proc/self/task").glob("*"))) == 1
    return get_context("fork") if is_alone else None


def _serve(parent: int, folder: str) -> None:
    """Ctrl-C is the parent's to handle. However the parent ends, the worker ends with it."""

    def leave(*_: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        leave()

    atexit.register(gc.freeze)  # or it would free its last partition object by object
    signal.signal(signal.SIGTERM, leave)  # as when the whole group is ended
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":  # where a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started meanwhile inherit the mask, so Ctrl-C cannot catch them starting up."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
