"""What a producer's reader provides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from ctxaudit.apis import Unreadable
from ctxaudit.readers.limits import TOO_DEEP
from ctxaudit.readers.record import Record


class Entry(NamedTuple):
    """A top-level value of a file, or an element of a top-level array."""

    line: int
    value: Any

    def line_of(self, item: object) -> int:
        """The line on which an object within the value begins."""
        return self.line


class LongEntry(Entry):
    """An entry of many lines, such as a pretty-printed export of many calls."""

    openings: Iterator[int]  # the line of each object, in order; worked out only if asked for

    def __new__(cls, line: int, value: Any, openings: Iterator[int]) -> Self:
        entry = super().__new__(cls, line, value)
        entry.openings = openings
        return entry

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


class Skip(NamedTuple):
    """Something that should have been a call and could not be read as one."""

    line: int
    reason: str


def reason_for(error: Exception) -> str:
    """Only our own messages are shown: any other might quote the log."""
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return "a field is missing or has an unexpected type"


@dataclass(frozen=True)
class Producer:
    name: str  # as given to --input-format
    recognises: Callable[[dict[str, Any]], bool]
    # Given the entries of one file that it recognised, in order.
    read: Callable[[Iterable[Entry]], Iterator[Record | Skip]]
    # Each entry is read on its own, so the file may be split anywhere between entries.
    independent: bool = True
