"""Where tasks run: in this process, in others on this machine, or on a Dask cluster.

A task returns a small result, and any number of large things for the workers to keep. Those never
reach the caller, who gets a handle for each and passes it to later tasks.
"""

import logging
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import getitem
from pathlib import Path
from typing import IO, Any, TypeVar

from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers.shard_reader import collector_paused

T = TypeVar("T")
Kept = Any  # a handle, which `fetch` opens inside a task
Work = Callable[..., tuple[T, Sequence[object]]]

CONNECT_SECONDS = 10
# Bytes of log that pay for starting one more process, when `jobs` is not set.
BYTES_PER_JOB = 32 * 2**20


def fetch(kept: Kept) -> Any:
    return pickle.loads(kept if isinstance(kept, bytes) else kept.read_bytes())


class Workers(ABC):
    count = 1

    def run(self, work: Work[T], jobs: Iterable[Sequence[Any]]) -> Iterator[tuple[T, list[Kept]]]:
        """In order. Only a few tasks run ahead, so that their results never pile up."""
        running: deque[Any] = deque()
        for arguments in jobs:
            running.append(self._start(work, arguments))
            if len(running) > 4 * (self.count - 1):
                yield self._outcome(running.popleft())
        while running:
            yield self._outcome(running.popleft())

    def _outcome(self, task: Any) -> tuple[Any, list[Kept]]:
        try:
            return self._finish(task)
        except UsageError:
            raise
        except OSError as error:
            raise UsageError(f"Cannot keep the calls that were read: {error.strerror}.") from None
        except Exception as error:
            if isinstance(self, ThisProcess):
                raise
            hint = "To see why, run it with --jobs 1."
            raise UsageError(f"A worker failed ({type(error).__name__}). {hint}") from None

    @abstractmethod
    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any: ...

    @abstractmethod
    def _finish(self, task: Any) -> tuple[Any, list[Kept]]: ...


def _done(work: Work[T], *arguments: Any) -> tuple[T, list[bytes]]:
    with collector_paused():
        result, kept = work(*arguments)
        return result, [pickle.dumps(each, pickle.HIGHEST_PROTOCOL) for each in kept]


class _Stretch:
    def __init__(self, file: IO[bytes], data: bytes) -> None:
        self._file, self._start, self._size = file, file.seek(0, os.SEEK_END), file.write(data)

    def read_bytes(self) -> bytes:
        self._file.seek(self._start)
        return self._file.read(self._size)


class ThisProcess(Workers):
    """Keeps things in a private file that has no name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any:
        return work, *arguments

    def _finish(self, task: Any) -> tuple[Any, list[Kept]]:
        result, kept = _done(*task)
        return result, [_Stretch(self._file, data) for data in kept]


class _Processes(Workers):
    """Keeps things in a private folder."""

    def __init__(self, pool: Any, count: int, folder: str) -> None:
        self._pool, self.count, self._folder = pool, count, folder

    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any:
        return self._pool.submit(_done_to_files, self._folder, work, *arguments)

    def _finish(self, task: Any) -> tuple[Any, list[Kept]]:
        result, paths = task.result()
        return result, paths


def _done_to_files(folder: str, work: Work[T], *arguments: Any) -> tuple[T, list[Path]]:
    result, kept = _done(work, *arguments)
    own = tempfile.mkdtemp(dir=folder)
    paths = [Path(own, str(number)) for number in range(len(kept))]
    for path, data in zip(paths, kept, strict=True):
        path.write_bytes(data)
    return result, paths


class _Cluster(Workers):
    """Keeps things as futures. If their worker dies, Dask makes them again."""

    def __init__(self, client: Any) -> None:
        self._client, self.count = client, sum(client.nthreads().values())

    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any:
        whole = self._client.submit(_done_to_bytes, work, *arguments, pure=False)
        return whole, self._client.submit(getitem, whole, 0)

    def _finish(self, task: Any) -> tuple[Any, list[Kept]]:
        whole, head = task
        result, count = pickle.loads(head.result())
        return result, [self._client.submit(getitem, whole, 1 + n) for n in range(count)]


def _done_to_bytes(work: Work[Any], *arguments: Any) -> list[bytes]:
    """Bytes, so that nothing on the way unpacks them."""
    result, kept = _done(work, *arguments)
    return [pickle.dumps((result, len(kept)), pickle.HIGHEST_PROTOCOL), *kept]


@contextmanager
def workers_for(settings: Settings, volume: int) -> Iterator[Workers]:
    """For that many bytes of log in files that another process can open."""
    jobs = settings.jobs or min(_cores(), volume // BYTES_PER_JOB)
    if volume and (settings.scheduler or jobs > 1):
        with cluster(settings.scheduler) if settings.scheduler else processes(jobs) as workers:
            yield workers
    else:
        with tempfile.TemporaryFile() as file:
            yield ThisProcess(file)


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)  # Linux only
    return len(usable(0)) if usable else os.cpu_count() or 1


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    from loky import ProcessPoolExecutor

    with tempfile.TemporaryDirectory(prefix="ctxaudit-", ignore_cleanup_errors=True) as folder:
        pool = ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(), folder))
        try:
            with _interrupts_held():
                pool.submit(int)  # the first task starts every worker
            yield _Processes(pool, count, folder)
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
        pool.shutdown()


def _serve(parent: int, folder: str) -> None:
    """Ctrl-C is the parent's to handle. However the parent ends, the worker ends with it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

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


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install the `cluster` extra.") from None

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UsageError(f"No Dask scheduler answers at {address}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise UsageError(f"The Dask scheduler at {address} has no workers.") from None
        yield _Cluster(client)
