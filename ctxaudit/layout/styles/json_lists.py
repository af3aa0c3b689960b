"""Chunks as a JSON list of passages, as search tools return them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.layout.metadata import SCORE_KEY, oriented
from ctxaudit.trace import Chunk, Span

_LIST = re.compile(r'\[\s*(?=\{\s*")')
_COMMA = re.compile(r"\s*,\s*")
_BODY = re.compile(
    r'"(?:text|content|page_?[cC]ontent|snippet|passage|chunk(?:_text)?|excerpt|document)"'
    r'\s*:\s*"([^"\\]*(?:\\.[^"\\]*)*)"'
)
_SCORE_KEY = re.compile(rf"[_@]?(?:search\.)?(?:{SCORE_KEY})", re.I)
_SOURCE_KEYS = ("chunk_id", "doc_id", "document_id", "source", "url", "link", "title", "filename")
# Messages, posts and to-do items have text and a source too.
_OTHER_KEYS = frozenset({"role", "status", "state", "user", "from", "sender", "line"})
_SHORTEST_BODY = 60
_LONGEST_PREAMBLE = 2000
_decode = json.JSONDecoder().raw_decode


def find(text: str) -> list[Chunk]:
    opening = _LIST.search(text, 0, _LONGEST_PREAMBLE) if text[0] in "[{" else None
    if not opening:
        return []
    chunks = []
    for item, whole in _items(text, opening.end()):
        if not (chunk := _chunk(text, item, whole)):
            return []
        chunks.append(chunk)
    size = sum(chunk.body.end - chunk.body.start for chunk in chunks)
    return chunks if len(chunks) > 1 and size >= _SHORTEST_BODY * len(chunks) else []


def unescaped(body: str) -> str:
    try:
        return str(json.loads(f'"{body}"'))
    except ValueError:
        return body


def escaped(body: str) -> str:
    return json.dumps(body, ensure_ascii=False)[1:-1]


def _items(text: str, start: int) -> Iterator[tuple[Any, Span]]:
    while True:
        try:
            item, end = _decode(text, start)
        except (ValueError, RecursionError):  # results are often cut short
            return
        yield item, Span(start, end)
        if not (comma := _COMMA.match(text, end)):
            return
        start = comma.end()


def _chunk(text: str, item: Any, whole: Span) -> Chunk | None:
    if not isinstance(item, dict) or not (bodies := list(_BODY.finditer(text, *whole))):
        return None
    metadata = item.get("metadata")
    fields = metadata | item if isinstance(metadata, dict) else item
    scores = (
        oriented(key, value)
        for key, value in fields.items()
        if isinstance(value, float) and _SCORE_KEY.fullmatch(key)
    )
    score = next(scores, None)
    source = next((fields[key] for key in _SOURCE_KEYS if fields.get(key)), None)
    if score is None and (source is None or not _OTHER_KEYS.isdisjoint(item)):
        return None
    label = fields.get("id", source)
    body = max(bodies, key=lambda found: len(found[1]))
    return Chunk(whole, Span(*body.span(1)), None if label is None else str(label), score)
