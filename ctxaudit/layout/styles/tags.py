"""Chunks in XML tags: one such as `<document index="1">`, or any that has a score."""

import re

from ctxaudit.layout.metadata import SCORE_KEY, chunk_of, described
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Chunk, Span

_OPENING = lazy(
    r"<((?:retrieved[_-])?(?:document|doc|source|chunk|passage|excerpt|snippet|(?:search_)?result"
    rf"""|article|context(?= \w+=)|[\w-]+(?= [^<>]{{0,200}}?\b(?:{SCORE_KEY})=["']?-?\d*\.\d))"""
    r"(?:[_-]?(\d+))?)(\s[^<>]*)?(?<!/)>",
    re.I,
)
_NEVER_ALONE = ("source", "result", "article", "snippet", "context")
_CONTENT = lazy(r"<((?:document_|page_)?contents?|text|body)>")
_FIELDS = lazy(r"(?:\s*<(\w+)>[^<]{0,300}</\1>)*")
_IDS = (
    lazy(r"""\b(?:id|index|n|number)=["']?([^"'\s>]+)"""),
    lazy(r"""\b(?:source|name|title|url|href|path)=["']([^"']+)"""),
    lazy(r"<(?:id|source|title|url)>\s*([^<]+?)\s*<"),
)
_SHORTEST_BODY = 30
_SHORTEST_ALONE = 200


def find(text: str) -> list[Chunk]:
    if "<" not in text:
        return []
    by_name: dict[str, list[Chunk]] = {}
    unclosed, position = set(), 0
    while tag := _OPENING.search(text, position):
        position, closing = tag.end(), f"</{tag[1]}>"
        if closing in unclosed or _is_mention(text, tag):
            continue
        if (end := text.find(closing, position)) < 0:
            unclosed.add(closing)
            continue
        name = tag[1].rstrip("0123456789_-").lower()
        by_name.setdefault(name, []).append(_chunk(text, tag, end))
        position = end
    if not by_name:
        return []
    name, chunks = max(by_name.items(), key=lambda named: _size(named[1]))
    if len(chunks) == 1 and (name in _NEVER_ALONE or _size(chunks) < _SHORTEST_ALONE):
        return []
    return chunks if _size(chunks) >= _SHORTEST_BODY * len(chunks) else []


def _is_mention(text: str, tag: re.Match[str]) -> bool:
    """A tag in the middle of a sentence is being talked about."""
    before, after = text[max(0, tag.start() - 2) : tag.start()], text[tag.end() : tag.end() + 1]
    return after != "\n" and (
        before[-1:] in ("`", '"', "'") or (before[:1].isalpha() and before[-1] == " ")
    )


def _chunk(text: str, tag: re.Match[str], end: int) -> Chunk:
    whole, inner = Span(tag.start(), end + len(f"</{tag[1]}>")), trimmed(text, tag.end(), end)
    content = _CONTENT.search(text, *inner)
    fields = _FIELDS.match(text, *inner)
    if content and (close := text.find(f"</{content[1]}>", content.end(), end)) > 0:
        chunk = described(text, whole, trimmed(text, content.end(), close))
    elif fields and inner.start < fields.end() < inner.end:
        chunk = described(text, whole, trimmed(text, fields.end(), end))
    else:
        chunk = chunk_of(text, whole, inner)
    around = text[whole.start : chunk.body.start] + text[chunk.body.end : whole.end]
    ids = (pattern.search(around) for pattern in _IDS)
    return chunk._replace(label=tag[2] or next((found[1] for found in ids if found), chunk.label))


def _size(chunks: list[Chunk]) -> int:
    return sum(chunk.body.end - chunk.body.start for chunk in chunks)
