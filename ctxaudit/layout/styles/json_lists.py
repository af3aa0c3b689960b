"""Chunks in JSON, as search tools return them: a list of passages, or one string of them all."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ctxaudit.layout.frames import MENTION, is_presented
from ctxaudit.layout.metadata import SCORE_KEY, is_reranked, oriented
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import is_prose
from ctxaudit.trace import Chunk, Span

_STRING = r'"([^"\\]*(?:\\.[^"\\]*)*)"'
_LIST = lazy(r'\[\s*(?=\{\s*"|"(?:[^"\\]|\\.){60})')
_WRAPPED = lazy(rf'\{{\s*"\w+"\s*:\s*{_STRING}\s*\}}')
_COMMA = lazy(r"\s*,\s*")
_BODY = lazy(
    r'"(?:text|content|page_?[cC]ontent|snippet|passage|chunk(?:_text)?|excerpt|document)"'
    rf"\s*:\s*{_STRING}"
)
_SCORE_KEY = lazy(rf"[_@]?(?:search\.)?(?:{SCORE_KEY})", re.I)
_SOURCE_KEYS = ("chunk_id", "doc_id", "document_id", "source", "url", "link", "title", "filename")
# Messages, posts and to-do items have text and a source too.
_OTHER_KEYS = frozenset({"role", "status", "state", "user", "from", "sender", "line"})
# So have products, places and reviews, and a score besides. Their fields are what was asked for.
_RECORD_KEYS = frozenset({"price", "address", "rating", "stars"})
_SHORTEST_BODY, _SHORTEST_BARE = 60, 200
_LONGEST_PREAMBLE = 2000
_decode = json.JSONDecoder().raw_decode


def find(text: str, role: str) -> list[Chunk]:
    opening = _LIST.search(text, 0, _LONGEST_PREAMBLE)
    if not opening:
        return []
    # Among other text a list is data, or a file's content, unless a template calls it its context.
    if text[0] not in "[{" and (role == "tool" or not MENTION.search(text, 0, opening.start())):
        return []
    is_context = is_presented(text, opening.start()) and role != "tool"
    chunks = []
    for item, whole in _items(text, opening.end()):
        if isinstance(item, str) and (role == "tool" or is_context):
            body = Span(whole.start + 1, whole.end - 1)
            chunks.append(Chunk(whole, body))
        elif chunk := _chunk(text, item, whole):
            chunks.append(chunk)
        else:
            return []
    bodies = [chunk.body for chunk in chunks]
    size, is_bare = sum(end - start for start, end in bodies), text[opening.end()] == '"'
    if len(chunks) < 2 or size < (_SHORTEST_BARE if is_bare else _SHORTEST_BODY) * len(chunks):
        return []
    return chunks if not is_bare or is_context or is_prose(text, bodies) else []


def find_wrapped(text: str, find_inside: Callable[[str], list[Chunk]]) -> list[Chunk]:
    """In a result such as {"output": "..."}: some APIs take a result only as an object."""
    if len(text) < _SHORTEST_BARE or not (wrapped := _WRAPPED.fullmatch(text)):
        return []
    return find_in_string(text, Span(*wrapped.span(1)), find_inside)


def find_in_string(text: str, string: Span, find: Callable[[str], list[Chunk]]) -> list[Chunk]:
    written, start = text[slice(*string)], string.start
    inside, only_ascii = unescaped(written), written.isascii()
    chunks = find(inside)
    if not chunks or escaped(inside, only_ascii) != written:
        return []

    def outside(span: Span) -> Span:
        return Span(*(start + len(escaped(inside[:edge], only_ascii)) for edge in span))

    return [c._replace(whole=outside(c.whole), body=outside(c.body)) for c in chunks]


def unescaped(body: str) -> str:
    try:
        return str(json.loads(f'"{body}"'))
    except ValueError:
        return body


def escaped(body: str, only_ascii: bool = False) -> str:
    return json.dumps(body, ensure_ascii=only_ascii)[1:-1]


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
    if not _RECORD_KEYS.isdisjoint(item):
        return None
    metadata = item.get("metadata")
    fields = metadata | item if isinstance(metadata, dict) else item
    keys = [
        k for k, value in fields.items() if isinstance(value, float) and _SCORE_KEY.fullmatch(k)
    ]
    best = max(keys, key=is_reranked, default=None)
    score = oriented(best, fields[best]) if best else None
    source = next((fields[key] for key in _SOURCE_KEYS if fields.get(key)), None)
    if score is None and (source is None or not _OTHER_KEYS.isdisjoint(item)):
        return None
    label = fields.get("id", source)
    body = max(bodies, key=lambda found: len(found[1]))
    return Chunk(whole, Span(*body.span(1)), None if label is None else str(label), score)
