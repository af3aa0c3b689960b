"""Digests, and storage that keeps long text out of memory."""

import os
import tempfile
import threading
import weakref
from typing import Any

import xxhash

SHORT_TEXT = 160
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
    """An append-only file, private and unnamed, that is gone with the last text in it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        self._end = 0
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> int:
        with self._lock:
            offset = self._end
            self._file.seek(offset)
            self._end += self._file.write(data)
        return offset

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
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
