"""Tells an item's passage from the header and the footer that every item has."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ctxaudit.layout.learning.records import STRING
from ctxaudit.layout.learning.shapes import MOST, NEARLY_ALL, is_rule, shapes_of, share, unnumbered
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Span

_BRACKETS = ("[", "]"), ("(", ")"), ("\uff08", "\uff09"), ("\u3010", "\u3011")
_BRACKETED = "|".join(rf"\{a}[^\{b}\n]{{1,200}}\{b}" for a, b in _BRACKETS)
# What may stand on the passage's own line: a tag, a bracket, a number, a bullet, a label or a cell.
_PREFIX = lazy(
    rf"\s*(?:<(\w+)>[^<\n]{{0,80}}</\1>(?!\Z)|<[^<>\n]{{1,300}}>"
    rf"|(?:{_BRACKETED}|\*\*[^*\n]{{1,100}}\*\*):?"
    r"|\d{1,3}[.)\u3001](?!\d)|[-*\u2022>] |[^\s,]{1,80},(?=\S)"
    r"|[^\n:\uff1a\u3002]{1,80}(?::(?=\s)|\uff1a))"
)
_SUFFIX = lazy(rf"(?:<(\w+)>[^<\n]{{0,200}}</\1>|</[\w-]+>|{_BRACKETED})\Z")
_CELL = lazy(r"[^|\t]+")
_QUOTED_CELL = lazy(r'"[^"]*(?:""[^"]*)*"')
_LINE = lazy(r"(?:\S|(?<=\n)[^\S\n]+\S)[^\n]*")
_WORD = lazy(r"[^\s\u0e00-\u9fff]+|[\u0e00-\u9fff]{1,3}")
_WORDS_ALONE = lazy(r"""["']?[^\W_](?:[^._/]|\. )*""")
_WORDY = 18
_MOST_AFFIXES = 4
_LONGEST_FIELD, _LONGEST_TITLE, _LONGEST_SUFFIX = 300, 100, 250


class Fields(NamedTuple):
    """What surrounds each passage."""

    cells: re.Pattern[str] | None = None  # in a row, the passage is the longest of these
    shapes: frozenset[str] = frozenset()  # of the lines above and below it
    has_title: bool = False
    prefixes: int = 0
    suffixes: int = 0

    def body(self, text: str, item: Span) -> Span:
        if self.cells:
            return _longest(self.cells, text, item)
        return self._without_affixes(text, item, self._between_lines(text, item))

    def _without_affixes(self, text: str, item: Span, lines: Span) -> Span:
        start, end = lines
        for _ in range(self.prefixes):
            start = found.end() if (found := _PREFIX.match(text, start, end)) else start
        for _ in range(self.suffixes):
            found = _SUFFIX.search(text, max(start, end - _LONGEST_SUFFIX), end)
            end = trimmed(text, start, found.start()).end if found else end
        return trimmed(text, start, end) if start < end else item

    def _between_lines(self, text: str, item: Span) -> Span:
        if text.find("\n", *item) < 0:
            return item
        if text.find("\n", *item) < 0:
            return trimmed(text, *item)
        lines = list(_LINE.finditer(text, *item))
        longest = min(_LONGEST_FIELD, max(len(line[0]) for line in lines) - 1)

        def is_field(line: str) -> bool:
            is_shaped = is_rule(line) or not self.shapes.isdisjoint(shapes_of(line))
            is_short = len(line) <= longest or 4 * len(line) < item.end - item.start
            return is_shaped and is_short

        first, last = int(self.has_title and len(lines) > 1), len(lines) - 1
        while first < last and is_field(lines[first][0]):
            below = lines[first + 1][0]
            if _runs_on(lines[first][0], below) and not is_field(below):
                break
            first += 1
        while first < last and is_field(lines[last][0]):
            last -= 1
        return trimmed(text, lines[first].start(), lines[last].end())


def fields_of(items: Sequence[str], are_records: bool) -> Fields:
    if are_records or share(item[0] + item[-1] == "{}" for item in items) >= NEARLY_ALL:
        return Fields(STRING)
    if share(_is_row(item, _CELL) for item in items) >= NEARLY_ALL:
        return Fields(_CELL)
    if share(',"' in item and _is_row(item, _QUOTED_CELL) for item in items) >= 0.5:
        return Fields(_QUOTED_CELL)
    lines = [_LINE.findall(item) for item in items]
    fields = Fields(None, _field_shapes(lines), _have_titles(lines))
    inner = {item: fields._between_lines(item, Span(0, len(item))) for item in items}
    for _ in range(_MOST_AFFIXES):
        before = fields
        more = fields._replace(prefixes=fields.prefixes + 1)
        fields = more if _takes_affix(fields, more, items, inner) else fields
        more = fields._replace(suffixes=fields.suffixes + 1)
        fields = more if _takes_affix(fields, more, items, inner) else fields
        if fields is before:
            break
    return fields


def _field_shapes(items: list[list[str]]) -> frozenset[str]:
    """Those that most items have, on a line of few words."""
    shaped = [{shape: line for line in lines[::-1] for shape in shapes_of(line)} for lines in items]
    seen = Counter(shape for each in shaped for shape in each)
    return frozenset(
        shape
        for shape, count in seen.items()
        if 2 * count > len(items)
        and median(len(_WORD.findall(each[shape])) for each in shaped if shape in each) < _WORDY
    )


def _takes_affix(
    fields: Fields, more: Fields, items: Sequence[str], inner: dict[str, Span]
) -> bool:
    """Whether `more` leaves out one more part of each item. Words of its own are the passage's."""
    parts = []
    for item in items:
        whole = Span(0, len(item))
        old = fields._without_affixes(item, whole, inner[item])
        new = more._without_affixes(item, whole, inner[item])
        parts.append(unnumbered(item[old.start : new.start] + item[new.end : old.end]).strip())
    is_own = share(map(_WORDS_ALONE.fullmatch, parts)) >= MOST and 2 * len(set(parts)) > len(parts)
    return share(parts) >= NEARLY_ALL and not is_own


def _have_titles(items: list[list[str]]) -> bool:
    """A first line far shorter than the longest. Wrapped text has lines of one length."""
    if share(lines[1:] and len(lines[0]) < _LONGEST_TITLE for lines in items) < NEARLY_ALL:
        return False
    return median(len(lines[0]) / max(map(len, lines)) for lines in items) < 0.5


def _runs_on(line: str, below: str) -> bool:
    """Whether a field's value is wrapped onto the next line, as YAML does it."""
    indents = [len(each) - len(each.lstrip()) for each in (line, below)]
    return indents[0] < indents[1] and len(line) > _LONGEST_TITLE / 2


def _is_row(item: str, cell: re.Pattern[str]) -> bool:
    start, end = _longest(cell, item, Span(0, len(item)))
    return "\n" not in item[:start] + item[end:] and len(item) / 2 < end - start < len(item)


def _longest(cell: re.Pattern[str], text: str, item: Span) -> Span:
    found = max(cell.finditer(text, *item), key=lambda each: len(each[0]), default=None)
    quotes = cell is not _CELL
    return trimmed(text, found.start() + quotes, found.end() - quotes) if found else item
