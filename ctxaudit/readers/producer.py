"""What a producer's reader provides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctxaudit.readers.record import Record


class Entry(NamedTuple):
    """A top-level value of a file, or an element of a top-level array."""

    line: int
    value: Any


class Skip(NamedTuple):
    """Something that should have been a call and could not be read as one."""

    line: int
    reason: str


@dataclass(frozen=True)
class Producer:
    name: str  # as given to --input-format
    recognises: Callable[[dict[str, Any]], bool]
    # Given the entries of one file that it recognised, in order.
    read: Callable[[Iterable[Entry]], Iterator[Record | Skip]]
    # Each entry is read on its own, so the file may be split anywhere between entries.
    independent: bool = True
