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
HELD_BYTES = 64 * 2**20


def digest(*texts: str) -> int:
    """The same number for the same texts, in every process and every release."""
    return xxhash.xxh3_64_intdigest("\0".join(texts).encode("utf-8", "surrogatepass"))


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


# The spool that takes new text. It goes when the last of its texts does.
_open: list[weakref.ref[_Spool]] = []
if hasattr(os, "register_at_fork"):  # a forked worker must not append to its parent's file
    os.register_at_fork(after_in_child=_open.clear)


class Spooled:
    """A text on disk; `str()` reads it back."""

    __slots__ = ("_offset", "_size", "_spool")

    def __init__(self, text: str) -> None:
        data = text.encode("utf-8", "surrogatepass")
        spool = _open[0]() if _open else None
        if spool is None:
            spool = _Spool()
            _open[:] = [weakref.ref(spool)]
        self._spool, self._offset = spool, spool.append(data)
        self._size = len(data)

    def __str__(self) -> str:
        return self._spool.read(self._offset, self._size).decode("utf-8", "surrogatepass")

    def __reduce__(self) -> tuple[Any, ...]:
        return Spooled, (str(self),)


Stored = str | Spooled


def store(text: str) -> Stored:
    return text if len(text) <= SHORT_TEXT else Spooled(text)


class TextStore:
    """Holds the first texts as they are, which is quickest. A partition's usually all fit."""

    def __init__(self) -> None:
        self._room = HELD_BYTES

    @property
    def is_half_full(self) -> bool:
        return self._room < HELD_BYTES // 2

    def keep(self, text: str) -> Stored:
        self._room -= text.__sizeof__()
        return text if self._room > 0 else store(text)
