"""What a producer's reader provides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxaudit.apis import Unreadable
from ctxaudit.readers.limits import TOO_DEEP
from ctxaudit.readers.record import Record


class Entry(NamedTuple):
    """A top-level value of a file, or an element of a top-level array."""

    line: int
    value: Any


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
