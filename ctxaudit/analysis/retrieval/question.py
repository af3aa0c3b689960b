"""The application's own words around its chunks, and the user's question among them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.layout.frames import QUESTION, QUESTION_MARKS
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import instructs
from ctxaudit.layout.spans import own_spans, trimmed
from ctxaudit.trace import Call, Chain, Kind, Span

_QUESTION_END = lazy(r"\n\n|\n(?:helpful )?(?:answer|context):|</|\Z", re.I)
_PARAGRAPH = lazy(r"[^\n]+(?:\n[^\n]+)*")


class Words(NamedTuple):
    link: Chain
    span: Span
    text: str

    def part(self, start: int, end: int) -> "Words":
        start, end = trimmed(self.text, start, end)
        span = Span(self.span.start + start, self.span.start + end)
        return Words(self.link, span, self.text[start:end])


def own_words(links: list[Chain]) -> Iterator[Words]:
    for link in links:
        if link.block.kind is Kind.TEXT and (spans := own_spans(link.block)):
            text = link.block.text
            yield from (Words(link, span, text[span.start : span.end]) for span in spans)


def question_of(call: Call) -> Words | None:
    """What is labelled as the question; or else the last paragraph that asks, or that states."""
    words = list(own_words(call.messages.user_turn()))
    for said in reversed(words):
        if labels := list(QUESTION.finditer(said.text)):
            start = trimmed(said.text, labels[-1].end(), len(said.text)).start
            end = _QUESTION_END.search(said.text, start)
            return said.part(start, end.start() if end else start)
    paragraphs = [e.part(*found.span()) for e in words for found in _PARAGRAPH.finditer(e.text)]
    return max(reversed(paragraphs), key=_likelihood, default=None)


def asks(text: str) -> bool:
    return any(mark in text for mark in QUESTION_MARKS)


def _likelihood(paragraph: Words) -> tuple[bool, bool, bool]:
    text = paragraph.text
    is_label = not text or text.endswith((":", ">", "-"))
    return asks(text), not is_label, not instructs(text, Span(0, len(text)))
