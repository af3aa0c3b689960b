"""Chunks as Python prints a list of LangChain's documents, when nothing formats them."""

from ctxaudit.layout.metadata import score_in
from ctxaudit.layout.patterns import lazy
from ctxaudit.trace import Chunk, Span

_DOCUMENT = lazy(
    r"Document\([^\n]{0,2000}?page_content="
    r"""('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")"""
    r"(?:, metadata=\{[^\n]{0,2000}?\})?\)"
)
_SOURCE = lazy(r"'source': '([^']+)'")
_SHORTEST_BODY = 60


def find(text: str) -> list[Chunk]:
    if "D" not in text or not (start := text.find("[Document(") + 1):
        return []
    chunks = []
    while found := _DOCUMENT.match(text, start):
        body = Span(found.start(1) + 1, found.end(1) - 1)
        around = text[start : body.start] + text[body.end : found.end()]
        source = _SOURCE.search(around)
        chunks.append(Chunk(Span(*found.span()), body, source and source[1], score_in(around)))
        start = found.end() + len(", ")
    size = sum(chunk.body.end - chunk.body.start for chunk in chunks)
    return chunks if len(chunks) > 1 and size >= _SHORTEST_BODY * len(chunks) else []
