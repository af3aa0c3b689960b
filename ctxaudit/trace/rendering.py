"""What is known of a call that was rendered from a template or from code, and never sent."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ctxaudit.trace.block import Span


class FileLine(NamedTuple):
    """A line to edit."""

    file: str
    line: int
    note: str = ""


class Habit(StrEnum):
    """What the files show, and no single call could."""

    LENGTH_ESTIMATE = "length estimate"
    GROWING_HISTORY = "growing history"
    INPUT_CAP = "input cap"
    WHOLE_TOOL_LIST = "whole tool list"
    SAID_TWICE = "said twice"
    UNFORMATTED = "unformatted"


class Sign(NamedTuple):
    """Where a habit shows."""

    habit: Habit
    origins: tuple[FileLine, ...]
    size: float = 0  # an estimate's divisor, a cap's tokens, or the characters said twice
    harmless: bool = False  # an estimate that is only a fallback, or is only printed


@dataclass(frozen=True, eq=False)
class Rendering:
    """One with no lines stands for code that sends nothing itself, and only carries signs."""

    # For each text of the request, the offsets at which another line begins to write it
    lines: Mapping[str, Sequence[tuple[int, FileLine]]] = field(default_factory=dict)
    signs: Sequence[Sign] = ()

    def origin(self, text: str, span: Span) -> FileLine | None:
        """Where the span begins or, if its first word runs on into a slot, where that is."""
        starts = self.lines.get(text)
        if not starts:
            return None
        first = bisect_right(starts, span.start, key=lambda start: start[0]) - 1
        slots = (at for offset, at in starts[first : first + 2] if at.note and offset < span.end)
        return next(slots, starts[first][1])
