"""Other processes that read shards: on this machine, or on a Dask cluster."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers.file import Shard
from ctxaudit.readers.packing import Unpacker, pack
from ctxaudit.readers.plan import Task
from ctxaudit.readers.shard_reader import ShardContent, ShardReader, collector_paused

CONNECT_SECONDS = 10


class Workers:
    def __init__(self, submit: Callable[..., Any], count: int) -> None:
        self._submit, self.count = submit, count
        self._unpacker = Unpacker()

    def read(
        self, tasks: Iterable[Task], settings: Settings, tokenizer: str
    ) -> Iterator[tuple[Shard, ShardContent | None]]:
        """In order. Only a few tasks run ahead, so that their results never pile up."""
        running: deque[tuple[Task, Any]] = deque()
        for task in tasks:
            running.append((task, self._submit(read_task, task, settings, tokenizer)))
            if len(running) > 2 * self.count:
                yield from self._collect(*running.popleft())
        while running:
            yield from self._collect(*running.popleft())

    def _collect(self, task: Task, future: Any) -> Iterator[tuple[Shard, ShardContent | None]]:
        try:
            contents, packed = pickle.loads(future.result())
        except UsageError:
            raise
        except Exception as error:
            name = task[0].file.name
            raise UsageError(f"A worker failed on {name} ({type(error).__name__}).") from None
        calls = iter(self._unpacker.unpack(packed))
        for shard, (content, count) in zip(task, contents, strict=True):
            yield shard, content and replace(content, calls=[next(calls) for _ in range(count)])


def read_task(task: Task, settings: Settings, tokenizer: str) -> bytes:
    """Runs in a worker. Bytes, so that nothing on the way unpacks the result."""
    with collector_paused():
        reader = ShardReader(settings, tokenizer)
        read = [reader.read(shard) for shard in task]
        packed = pack([call for content in read if content for call in content.calls])
        contents = [(replace(p, calls=[]), len(p.calls)) if p else (None, 0) for p in read]
        return pickle.dumps((contents, packed), pickle.HIGHEST_PROTOCOL)


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),))
    try:
        with _interrupts_held():
            pool.submit(int)  # the first task starts every worker
        yield Workers(pool.submit, count)
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def _serve(parent: int) -> None:
    """Ctrl-C is the parent's to handle. However the parent ends, the worker ends with it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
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
        threads = sum(client.nthreads().values())
        yield Workers(lambda *arguments: client.submit(*arguments, pure=False), threads)
