"""Arithmetic on the spans of a text."""

from collections.abc import Callable, Iterable, Sequence

from ctxaudit.trace import Block, Span


def trimmed(text: str, start: int, end: int) -> Span:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return Span(start, end)


def is_clear(span: Span, others: Sequence[Span]) -> bool:
    return not any(span.start < other.end and other.start < span.end for other in others)


def both_ends(text: str, length: int) -> str:
    """Where a text gives its instructions; the middle is material."""
    return f"{text[:length]}\n{text[-length:]}" if len(text) > length else text


def own_spans(block: Block) -> list[Span]:
    """What lies between a block's retrieved text and memory."""
    return outside(block.inserts, block.length)


def outside(spans: Iterable[tuple[int, int]], length: int) -> list[Span]:
    """The rest of a text of that length. The spans are in order."""
    edges = [0, *(edge for span in spans for edge in span), length]
    return [span for span in map(Span, edges[::2], edges[1::2]) if span.start < span.end]


def replaced(text: str, spans: Iterable[Span], instead: Callable[[str], str]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + instead(text[start:end]) + text[end:]
    return text


def glimpse(span: Span) -> Span:
    """As much of a long span as a report needs to show."""
    return Span(span.start, min(span.end, span.start + 40))
