"""The places in a template that are filled with much text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ctxaudit.layout.learning.shapes import (
    NEARLY_ALL,
    pattern_of,
    shapes_of,
    share,
    unnumbered,
    usual,
    without_rules,
)
from ctxaudit.layout.patterns import lazy
from ctxaudit.trace import Span, common_length

ASKS = lazy(r"[?\uff1f\u061f]|\\uff1f|\u304b\u3002")
LABEL = lazy(r"<[\w-]+>|[^\n:\uff1a]{1,200}[:\uff1a]")
_SENTENCES = lazy(r".*[.!\u3002] ?(?<![\x00-\x1f!-\x7f])")
_INLINE_LABEL = lazy(r"(?<=[.!\u3002]) ?\w{1,20}[:\uff1a]")
_CLOSING_TAG = lazy(r"</[\w-]+>\Z")
_LONGEST_QUESTION = 600
_SHORT_LINE = 60
_LEAST_SHARE = 0.1  # of the texts' length


class Slot(NamedTuple):
    """What lies between two of a template's fixed lines, without the question."""

    after: str  # a pattern; empty at the start of the text
    before: str  # likewise, at its end
    lead: str = ""  # fixed words on the slot's own first line
    trail: str = ""
    question_break: str = ""  # parts the question from the rest, where it shares the slot
    question_first: bool = False

    def span(self, text: str) -> Span | None:
        lines = f"\n{text}"  # a pattern that begins with a plain line break is quick to find
        opening = re.compile(self.after or "\n", re.M).search(lines)
        if not opening:
            return None
        end = len(text)
        if self.before:
            if not (closing := re.compile(self.before, re.M).search(lines, opening.end())):
                return None
            end = closing.start()
        start, end = without_rules(text, opening.end() - 1, end)
        if cut := self.question_break:
            at = (text.find if self.question_first else text.rfind)(cut, start, end)
            if at < 0:
                return None
            start, end = without_rules(text, *((at, end) if self.question_first else (start, at)))
        start += len(self.lead) * text.startswith(self.lead, start)
        end -= len(self.trail) * text.endswith(self.trail, start, end)
        return without_rules(text, start, end)

    def fillings(self, texts: Sequence[str]) -> list[str]:
        return [text[slice(*span)] for text in texts if (span := self.span(text))]


def slots_of(texts: Sequence[str], may_ask: bool) -> Iterator[Slot]:
    """The largest first. Only a user's text `may_ask` the question itself."""
    lines = [list(filter(None, map(str.strip, text.split("\n")))) for text in texts]
    known = {line: (unnumbered(line), _label(line)) for line in set(chain.from_iterable(lines))}
    marks = [[known[line] for line in each] for each in lines]
    fixed, lengths = _fixed(marks), Counter[tuple[str, str]]()
    for each in marks:
        after, length = "", 0
        for line, label in each:
            if mark := fixed.get(line) or fixed.get(label):
                lengths[after, mark] += length
                after, length = mark, 0
            length += 0 if line in fixed else len(line)
        lengths[after, ""] += length
    for (after, before), length in lengths.most_common(3):
        if length > _LEAST_SHARE * sum(map(len, texts)):
            slot = Slot(after, before)
            yield _without_own_words(_without_question(slot, texts) if may_ask else slot, texts)


def _label(line: str) -> str:
    found = LABEL.match(line)
    return f"\0{unnumbered(found[0])}" if found else ""


def _fixed(texts: list[list[tuple[str, str]]]) -> dict[str, str]:
    """The lines and labels that nearly every text has once, each with a pattern for it."""
    seen = Counter(chain.from_iterable(set(chain.from_iterable(lines)) for lines in texts))
    common = {mark for mark, count in seen.items() if mark and count >= NEARLY_ALL * len(texts)}
    places = defaultdict(list)
    for lines in texts if common else ():
        counts = Counter(chain.from_iterable(lines))
        for at, line in enumerate(lines):
            for mark in line:
                if mark in common and counts[mark] == 1:
                    places[mark].append((at, len(lines) - at))
    fixed = {}
    for mark, found in places.items():
        if len(found) < NEARLY_ALL * len(texts):
            continue
        # A popular passage is in most texts too, but it wanders.
        steadiest = max(max(Counter(side).values()) for side in zip(*found, strict=True))
        is_heading = len(mark) < _SHORT_LINE and len(found) == len(texts)
        if is_heading or steadiest >= NEARLY_ALL * len(found):
            end = "" if mark[0] == "\0" else r"[^\S\n]*$"
            fixed[mark] = r"\n[^\S\n]*" + pattern_of(mark.lstrip("\0")) + end
    return fixed


def _without_question(slot: Slot, texts: Sequence[str]) -> Slot:
    """The question has a label, or is a line that asks, or is short and like no other part."""
    fillings = slot.fillings(texts)
    label = usual(_INLINE_LABEL, [filling.rpartition("\n")[2] for filling in fillings])
    if label and share(filling.count(label) == 1 for filling in fillings) >= NEARLY_ALL:
        return slot._replace(question_break=label)
    for is_question, least, cut, is_first in (
        (_asks, 0.5, "\n", False),
        (_asks, 0.5, "\n", True),
        (_is_apart, NEARLY_ALL, "\n\n", False),
        (_is_apart, NEARLY_ALL, "\n\n", True),
        (_is_apart, NEARLY_ALL, "\n", False),
    ):
        split = (filling.split(cut)[:: 1 if is_first else -1] for filling in fillings)
        found = (rest and len(e) < _LONGEST_QUESTION and is_question(e, rest) for e, *rest in split)
        if share(found) >= least:
            return slot._replace(question_break=cut, question_first=is_first)
    return slot


def _asks(line: str, others: list[str]) -> bool:
    """In a list of questions and answers, many lines do."""
    asking = sum(bool(ASKS.search(other[-3:])) for other in others)
    return bool(ASKS.search(line[-3:])) and asking < 2


def _is_apart(part: str, others: list[str]) -> bool:
    shapes = {shape for other in others for shape in shapes_of(other)}
    return 3 * len(part) < max(map(len, others)) and shapes.isdisjoint(shapes_of(part))


def _without_own_words(slot: Slot, texts: Sequence[str]) -> Slot:
    """A template may run on into its first chunk, and close its tag right after the last."""
    fillings = slot.fillings(texts) or [""]
    lead = _SENTENCES.match(_common_start(fillings))
    trail = _CLOSING_TAG.search(_common_start([filling[::-1] for filling in fillings])[::-1])
    lead_text, trail_text = (
        found[0] if found and all(each.count(found[0]) == 1 for each in fillings) else ""
        for found in (lead, trail)
    )
    return slot._replace(lead=lead_text if len(lead_text) > len("1. ") else "", trail=trail_text)


def _common_start(texts: list[str]) -> str:
    return texts[0][: common_length(min(texts), max(texts))]
