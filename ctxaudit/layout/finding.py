"""Tries each style in turn, the most explicit first."""

from collections.abc import Sequence

from ctxaudit.layout.frames import layout_of
from ctxaudit.layout.memory import find_memory
from ctxaudit.layout.metadata import are_rated
from ctxaudit.layout.prose import in_example, is_prose
from ctxaudit.layout.style import Style
from ctxaudit.layout.styles import headers, json_lists, logged, reprs, separators, tags
from ctxaudit.trace import Chunk, Evidence, Kind, Layout, Part, Passage, Span

_DOCUMENT, _GIVEN = Kind.DOCUMENT, (Kind.TEXT, Kind.TOOL_RESULT)
_SHORTEST_TEXT = 40
_RESULT_COVERAGE = 0.7
_MARKED = (Style.REPR, reprs.find), (Style.TAGS, tags.find), (Style.HEADERS, headers.find)


def find_layout(part: Part, passages: Sequence[Passage] = ()) -> Layout | None:
    """`passages` are what the log says was retrieved for the call that sends the part."""
    text = part.text
    if part.kind is _DOCUMENT and text:
        whole = Span(0, len(text))
        return Layout(
            (Chunk(whole, whole, part.name or None),), (whole,), (), Style.DOCUMENT, Evidence.TYPED
        )
    is_given = part.kind in _GIVEN and part.role != "assistant"
    if not is_given or len(text) < _SHORTEST_TEXT:
        return None
    if not (passages or "\n" in text or "<" in text or "[" in text or text[0] == "{"):
        return None  # every style needs one of these, and a short question has none
    memory = () if part.role == "tool" else find_memory(text)
    style, chunks = _delimited(text, part.role)
    if chunks and are_rated(text, chunks):
        chunks = []
    if passages:
        style, chunks = logged.corrected(text, passages, style, chunks)
    if not (chunks or memory):
        return None
    chunks = [chunk for chunk in chunks if not any(_inside(chunk.whole, m) for m in memory)]
    evidence = Evidence.LOGGED if passages and chunks else Evidence.LABELLED
    return layout_of(text, chunks, memory, style, evidence)


def _delimited(text: str, role: str) -> tuple[Style, list[Chunk]]:
    chunks = json_lists.find(text, role) if "[" in text else []
    if not chunks and role == "tool" and text[0] == "{":
        chunks = json_lists.find_wrapped(text, lambda inside: _delimited(inside, role)[1])
    if chunks and not in_example(text, chunks[0].whole):
        return Style.JSON, chunks
    for style, find in _MARKED:
        if (chunks := find(text)) and _is_retrieval(text, role, chunks):
            return style, chunks
    style, chunks = separators.find(text, role)
    return style, chunks if chunks and _is_retrieval(text, role, chunks) else []


def _is_retrieval(text: str, role: str, chunks: Sequence[Chunk]) -> bool:
    start, end = chunks[0].whole.start, chunks[-1].whole.end
    if role != "tool":
        return not in_example(text, Span(start, end))
    # A search returns its passages and little else. A file that an agent reads may quote some.
    if len(chunks) < 2 or end - start < _RESULT_COVERAGE * len(text):
        return False
    return chunks[0].score is not None or is_prose(text, [chunk.body for chunk in chunks])


def _inside(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
