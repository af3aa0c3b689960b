"""What parts one item of a slot from the next: a header, a rule or a line break."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ctxaudit.layout.learning.shapes import (
    MOST,
    NEARLY_ALL,
    is_rule,
    shapes_of,
    share,
    size,
    usual,
    without_rules,
)
from ctxaudit.layout.patterns import lazy
from ctxaudit.trace import Span

_SEPARATOR = lazy(r"^[^\S\n]*([^\w\s](?:.{0,80}[^\w\s])?|_{3,})[^\S\n]*$", re.M)
_SIGNS = lazy(r" (?:[^\w\s]{2,8}|\|) ")
_PREAMBLE = 200  # characters that may come before the first header
_SHORTEST_ITEM = 40  # bytes


class Delimiter(NamedTuple):
    pattern: str
    opens: bool = False  # it is the start of each item, and not what lies between two
    is_bare: bool = False  # only white space, which a passage may hold too

    def items(self, text: str, slot: Span) -> list[Span]:
        found = _places(self.pattern, text[slice(*slot)])
        cuts = [(slot.start + start, slot.start + end) for start, end in found]
        if self.opens:
            edges = list(pairwise([*(start for start, _ in cuts), slot.end]))
        else:
            between = pairwise([(0, slot.start), *cuts, (slot.end, 0)])
            edges = [(before[1], after[0]) for before, after in between]
        # A character is four bytes at most, so most short lines need no closer look.
        spans = (without_rules(text, a, b) for a, b in edges if 4 * (b - a) >= _SHORTEST_ITEM)
        return [span for span in spans if size(text[slice(*span)]) >= _SHORTEST_ITEM]


def _places(pattern: str, text: str) -> list[tuple[int, int]]:
    """A line break stands for the start of a line: it is found many times faster than `^`."""
    found = re.finditer(pattern, f"\n{text}", re.M)
    return [(max(each.start() - 1, 0), each.end() - 1) for each in found]


def delimiter_of(fillings: Sequence[str]) -> Delimiter | None:
    """The most explicit one that the fillings of a slot share."""
    finders = _header, _separator, _line_break, _inline
    return next(filter(None, (find(fillings) for find in finders)), None)


def _header(fillings: Sequence[str]) -> Delimiter | None:
    """Of the shapes that repeat, the one that comes first. The rest are fields or footers."""
    firsts = (line for each in fillings for line in each[:_PREAMBLE].split("\n", 3)[:3])
    shapes = Counter(shape for line in firsts for shape in shapes_of(line))
    best, earliest = None, float("inf")
    for shape in [shape for shape, count in shapes.items() if count >= NEARLY_ALL * len(fillings)]:
        pattern = shape if shape[0] == "<" else rf"\n[^\S\n]*{shape}"
        starts = [[start for start, _ in _places(pattern, each)] for each in fillings]
        offset = sum(found[0] if found else _PREAMBLE for found in starts)
        repeats = share(found[1:] for found in starts) >= MOST
        is_first = share(found[:1] == [0] for found in starts) >= NEARLY_ALL
        # A wider shape is first wherever a narrower one is, so it must do better to win.
        if repeats and offset < earliest and (is_first or not _under_titles(fillings, starts)):
            best, earliest = Delimiter(pattern, opens=True), offset
    return best


def _under_titles(fillings: Sequence[str], starts: list[list[int]]) -> bool:
    """Whether what precedes the first such line precedes the others too."""
    above = (
        filling[: found[1]].rpartition("\n")[2].strip()
        for filling, found in zip(fillings, starts, strict=True)
        if found[1:]
    )
    return share(line and not is_rule(line) for line in above) >= MOST


def _separator(fillings: Sequence[str]) -> Delimiter | None:
    line = usual(_SEPARATOR, fillings)
    return Delimiter(rf"\n[^\S\n]*{re.escape(line)}[^\S\n]*$") if line else None


def _inline(fillings: Sequence[str]) -> Delimiter | None:
    signs = usual(_SIGNS, fillings)
    return Delimiter(re.escape(signs)) if signs else None


def _line_break(fillings: Sequence[str]) -> Delimiter | None:
    for pattern in (r"\n(?:[^\S\n]*\n){2,}", r"\n[^\S\n]*\n", r"\n"):
        if share(re.search(pattern, each) for each in fillings) >= MOST:
            return Delimiter(pattern, is_bare=True)
    return None
