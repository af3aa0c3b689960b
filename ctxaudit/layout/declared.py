"""Zones between the delimiters that the configuration declares."""

from collections.abc import Iterator, Sequence

from ctxaudit.config.settings import DeclaredZone
from ctxaudit.layout.frames import layout_of
from ctxaudit.layout.metadata import chunk_of
from ctxaudit.layout.spans import is_clear, trimmed
from ctxaudit.layout.style import Style
from ctxaudit.trace import Chunk, Evidence, Layout, Span


def declared_layout(text: str, zones: Sequence[DeclaredZone], known: Layout) -> Layout | None:
    """What is declared, and what is `known` of the rest. Where two overlap, the first holds."""
    chunks: list[Chunk] = []
    memory: list[Span] = []
    taken = 0
    found = ((whole, inner, zone) for zone in zones for whole, inner in _enclosed(text, zone))
    for whole, inner, zone in sorted(found, key=lambda each: each[0].start):
        if whole.start < taken:
            continue
        taken = whole.end
        if zone.zone == "memory":
            memory.append(whole)
        elif zone.separator:
            chunks += [chunk_of(text, item, item) for item in _split(text, inner, zone.separator)]
        else:
            chunks.append(chunk_of(text, whole, inner))
    if not taken:
        return None
    if not chunks:
        kept = [chunk for chunk in known.chunks if is_clear(chunk.whole, memory)]
        evidence = known.evidence if kept else Evidence.DECLARED
        return layout_of(text, kept, memory, known.style, evidence)
    return layout_of(text, chunks, memory or known.memory, Style.ROWS, Evidence.DECLARED)


def _enclosed(text: str, zone: DeclaredZone) -> Iterator[tuple[Span, Span]]:
    """Each place, with its delimiters and without. With no end, it runs to the next start."""
    start = text.find(zone.start)
    while start >= 0:
        inside = start + len(zone.start)
        stop = text.find(zone.end or zone.start, inside)
        if stop < 0 and zone.end:
            return
        stop = len(text) if stop < 0 else stop
        end = stop + len(zone.end)
        if (inner := trimmed(text, inside, stop)).start < inner.end:
            yield trimmed(text, start, end), inner
        start = text.find(zone.start, end)


def _split(text: str, span: Span, separator: str) -> Iterator[Span]:
    start = span.start
    for part in text[slice(*span)].split(separator):
        if part.strip():
            yield trimmed(text, start, start + len(part))
        start += len(part) + len(separator)
