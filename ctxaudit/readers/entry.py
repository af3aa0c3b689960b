"""The top-level values of a file, and how large and how deep one may be."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from ctxaudit.apis import Unreadable

MAX_ENTRY = 256 * 2**20  # characters
MAX_DEPTH = 200
TOO_LARGE = "larger than the limit of 256 MiB for one entry"
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_NESTING = frozenset({dict, list})


class LogEntry(Struct, gc=False):
    """A top-level value of a file, or an element of a top-level array."""

    line: int
    value: Any

    def line_of(self, item: object) -> int:
        """The line on which an object within the value begins."""
        return self.line


class LongEntry(LogEntry, gc=True, dict=True):
    """An entry of many lines, such as a pretty-printed export of many calls."""

    openings: Iterator[int]  # the line of each object, in order; worked out only if asked for

    def line_of(self, item: object) -> int:
        return self.line if item is self.value else self._lines.get(id(item), self.line)

    @cached_property
    def _lines(self) -> dict[int, int]:
        try:
            return dict(zip(map(id, _objects(self.value)), self.openings, strict=True))
        except ValueError:  # a repeated key hid an object
            return {}


def _objects(value: Any) -> Iterator[object]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)


def reason_for(error: Exception) -> str:
    """Only our own messages are shown: any other might quote the log."""
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return "a field is missing or has an unexpected type"


def too_deep(value: Any, levels: int = MAX_DEPTH) -> bool:
    for inner in value.values() if type(value) is dict else value if type(value) is list else ():
        if type(inner) in _NESTING and (levels == 1 or too_deep(inner, levels - 1)):
            return True
    return False
