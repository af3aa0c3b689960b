"""Chunks found by the passages that the log says were retrieved, however they are laid out."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ctxaudit.layout.metadata import described
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import trimmed
from ctxaudit.layout.style import Style
from ctxaudit.layout.styles.separators import RULE
from ctxaudit.trace import Chunk, Passage, Span, common_length

_SHORTEST, _OPENING = 20, 80
_LONGEST_HEADER = 600
_BREAK = lazy(rf"\s*{RULE.pattern}\s*|\n\s*\n")
_NUMBER = lazy(r"\W*(?:[A-Za-z]+ )?(\d+)[.):\]]")
_LEAD_IN = lazy(r"""(?::|>|```|\"\"\"|-{3}|={3}|\n#[^\n]*)\s*\Z""")


def corrected(
    text: str, passages: Sequence[Passage], style: Style, chunks: list[Chunk]
) -> tuple[Style, list[Chunk]]:
    """The passages outrank what was guessed from the text, but not its explicit delimiters."""
    is_guess = style in (Style.PARAGRAPHS, Style.FRAMED)
    if is_guess or len(chunks) < len(passages):
        located = _find(text, passages)
        if len(located) > (0 if is_guess else len(chunks)):
            return _style(text, located, framed=bool(chunks)), located
    if chunks and style in (Style.HEADERS, Style.SEPARATORS):
        chunks = [*chunks[:-1], _ended(text, chunks[-1], passages)]
    return style, chunks


def _ended(text: str, last: Chunk, passages: Sequence[Passage]) -> Chunk:
    """No header follows the last chunk, so only its passage can say where it ends."""
    if last.whole.end > last.body.end or text.startswith("\n</", last.whole.end):
        return last
    start, texts = last.body.start, map(_text, passages)
    end = start + max((len(each) for each in texts if text.startswith(each, start)), default=0)
    if end == start:
        return last
    return last._replace(whole=Span(last.whole.start, end), body=Span(start, end))


def _text(passage: Passage) -> str:
    return str(passage.stored).strip()


def _find(text: str, passages: Sequence[Passage]) -> list[Chunk]:
    found = {span for passage in passages for span in _copies(text, _text(passage))}
    bodies: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not bodies or bodies[-1].end <= span.start:
            bodies.append(span)
    return [
        _chunk(text, whole, body) for whole, body in zip(_wholes(text, bodies), bodies, strict=True)
    ]


def _style(text: str, chunks: Sequence[Chunk], *, framed: bool) -> Style:
    start, end = chunks[0].whole.start, chunks[-1].whole.end
    if text[start - 1 : start] == text[end : end + 1] == '"':
        return Style.JSON
    if any(chunk.whole != chunk.body for chunk in chunks):
        return Style.HEADERS
    if any(text[a.whole.end : b.whole.start].strip() for a, b in pairwise(chunks)):
        return Style.SEPARATORS
    is_alone = not text[:start].strip() and not text[end:].strip()
    is_announced = _LEAD_IN.search(text, max(0, start - _OPENING), start)
    return Style.FRAMED if framed or is_alone or is_announced else Style.PLAIN


def _copies(text: str, passage: str) -> Iterator[Span]:
    """Where a passage is, whole or cut short, as it stands or as JSON writes it."""
    if len(passage) < _SHORTEST:
        return
    forms = [passage]
    if text[0] in "[{":
        forms += [json.dumps(passage, ensure_ascii=only)[1:-1] for only in (True, False)]
    for form in forms:
        start = text.find(form[:_OPENING])
        while start >= 0:
            end = start + common_length(form, text[start : start + len(form)])
            yield trimmed(text, start, end)
            start = text.find(form[:_OPENING], end)


def _wholes(text: str, bodies: list[Span]) -> list[Span]:
    """Text between two bodies is split at its break: a footer before it, a header after."""
    cuts = [_cut(text, first.end, second.start) for first, second in pairwise(bodies)]
    if not cuts:
        return bodies
    header, footer = text[cuts[0].end : bodies[1].start], text[bodies[-2].end : cuts[-1].start]
    start, end = bodies[0].start, bodies[-1].end
    for _ in range(header.count("\n") + 1 if header else 0):
        start = text.rfind("\n", 0, max(0, start - (start < bodies[0].start))) + 1
    if footer:
        end += len("\n".join(text[end:].split("\n")[: footer.count("\n") + 1]))
    starts, ends = [start, *(cut.end for cut in cuts)], [*(cut.start for cut in cuts), end]
    return list(map(Span, starts, ends))


def _cut(text: str, start: int, end: int) -> Span:
    if end - start > _LONGEST_HEADER or (line_end := text.find("\n", start, end)) < 0:
        return Span(start, end)
    found = _BREAK.search(text, start, end)
    return Span(*found.span()) if found else Span(line_end, line_end + 1)


def _chunk(text: str, whole: Span, body: Span) -> Chunk:
    number = _NUMBER.match(text, whole.start, body.start)
    return described(text, whole, body, number[1] if number else None)
