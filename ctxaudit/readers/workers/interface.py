"""Where tasks run: in this process, in others on this machine, or on a Dask cluster.

A task returns a small result, and any number of large things for the workers to keep. Those never
reach the caller, who gets a handle for each and passes it to later tasks.
"""

import mmap
import os
import pickle
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, TypeVar

from ctxaudit.errors import UsageError
from ctxaudit.readers.shard_reader import collector_paused

T = TypeVar("T")
Kept = Any  # a handle, which `fetch` or `bytes_of` opens inside a task
Work = Callable[..., tuple[T, Sequence[object]]]


def bytes_of(kept: Kept) -> memoryview:
    """Of bytes that were kept. Only the parts that are looked at are read."""
    return memoryview(kept) if isinstance(kept, bytes) else kept.mapped()


def fetch(kept: Kept) -> Any:
    """Anything else that was kept."""
    return pickle.loads(bytes_of(kept))


def mapped(file: IO[bytes]) -> memoryview:
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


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


def perform(work: Work[T], *arguments: Any) -> tuple[T, list[bytes]]:
    with collector_paused():
        result, kept = work(*arguments)
        return result, [
            k if isinstance(k, bytes) else pickle.dumps(k, pickle.HIGHEST_PROTOCOL) for k in kept
        ]


class _Stretch:
    def __init__(self, file: IO[bytes], data: bytes) -> None:
        self._file, self._start, self._size = file, file.seek(0, os.SEEK_END), file.write(data)

    def mapped(self) -> memoryview:
        self._file.flush()
        return mapped(self._file)[self._start : self._start + self._size]


class ThisProcess(Workers):
    """Keeps things in a private file that has no name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def _start(self, work: Work[Any], arguments: Sequence[Any]) -> Any:
        return work, *arguments

    def _finish(self, task: Any) -> tuple[Any, list[Kept]]:
        result, kept = perform(*task)
        return result, [_Stretch(self._file, data) for data in kept]
