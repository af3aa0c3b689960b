"""A whole log."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from ctxaudit.trace.call import Call

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


@dataclass(frozen=True, order=True)
class Skipped:
    """Input that was not read as a call."""

    file: str
    line: int
    reason: str


@dataclass(frozen=True)
class Prompt:
    """A family of calls built from one template."""

    id: str
    title: str  # the template's first words; prompt text, so treated as an excerpt
    sketch: tuple[int, ...] = ()  # a few hashes of its fixed text, to know it again after edits


@dataclass(frozen=True)
class Calibration:
    """How our count of one model's calls compares with the usage logged for them."""

    model: str
    method: str
    calls: int
    ratio: float  # logged / counted, at the median
    error: float  # |counted / logged - 1|, at the median


@dataclass(frozen=True)
class Trace:
    """Calls in the order they were made: `calls[n].number == n`."""

    calls: Sequence[Call]
    prompts: Mapping[str, Prompt] = field(default_factory=dict)
    skipped: Sequence[Skipped] = ()
    calibrations: Sequence[Calibration] = ()
    duplicates: int = 0  # records merged into another
    files: int = 0
    tokenizer: str = "estimate"  # the setting that it was counted with, resolved

    @cached_property
    def reported(self) -> Sequence[Call]:
        return [call for call in self.calls if not call.left_out]

    @cached_property
    def served(self) -> Sequence[Call]:
        """Those of the reported calls that were not rejected."""
        return [call for call in self.reported if not call.rejected]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_session(calls: Iterable[Call]) -> dict[str, list[Call]]:
    return grouped(calls, attrgetter("session"))


def by_prompt(calls: Iterable[Call]) -> dict[str, list[Call]]:
    return grouped(calls, attrgetter("prompt"))
