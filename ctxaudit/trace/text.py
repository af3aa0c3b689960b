"""Digests, and storage that keeps long text out of memory."""

import os
import tempfile
import threading
import weakref
from functools import cached_property
from typing import IO, Any

import xxhash

SHORT_TEXT = 64  # up to here a string takes no more memory than the note of where it is kept
IN_MEMORY_BYTES = 16 * 2**20


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def digest(*texts: str) -> int:
    """The same number for the same texts, in every process and every release."""
    return xxhash.xxh3_64_intdigest(_bytes("\0".join(texts)))


def common_length(first: str, second: str) -> int:
    """How many leading characters two texts share."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


class _Spool:
    """Append-only bytes: the latest in memory, the rest in a private file that has no name."""

    def __init__(self) -> None:
        self._latest, self._spilled = bytearray(), 0
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, data: bytes) -> int:
        with self._lock:
            offset = self._spilled + len(self._latest)
            self._latest += data
            if len(self._latest) > IN_MEMORY_BYTES:
                self._file.seek(self._spilled)
                self._spilled += self._file.write(self._latest)
                self._latest.clear()
        return offset

    def read(self, offset: int, size: int) -> bytes | bytearray:
        with self._lock:
            if (start := offset - self._spilled) >= 0:
                return self._latest[start : start + size]
            self._file.seek(offset)
            return self._file.read(size)


# By process id, because a forked worker must not append to its parent's file.
_spools: weakref.WeakValueDictionary[int, _Spool] = weakref.WeakValueDictionary()


class Spooled:
    """A text on disk; `str()` reads it back."""

    __slots__ = ("_offset", "_size", "_spool")

    def __init__(self, text: str) -> None:
        data = _bytes(text)
        self._spool = _spools.get(os.getpid()) or _spools.setdefault(os.getpid(), _Spool())
        self._offset = self._spool.append(data)
        self._size = len(data)

    def __str__(self) -> str:
        return self._spool.read(self._offset, self._size).decode("utf-8", "surrogatepass")

    def __reduce__(self) -> tuple[Any, ...]:
        return Spooled, (str(self),)


Stored = str | Spooled


def store(text: str) -> Stored:
    return text if len(text) <= SHORT_TEXT else Spooled(text)
