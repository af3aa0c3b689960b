"""Chunks with nothing but a rule or a blank line between them.

Rules and paragraphs are everywhere, so a template must also present the text as its context.
"""

import re

from ctxaudit.layout.frames import QUESTION, QUESTION_MARKS, context_end, framed
from ctxaudit.layout.metadata import chunk_of
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import instructs, is_prose
from ctxaudit.layout.spans import trimmed
from ctxaudit.layout.style import Style
from ctxaudit.trace import Chunk, Span

RULE = lazy(r"\n(?:-{3,}|={3,}|\*{3,}|_{3,}|#{3,}) *(?=\n|\Z)")
_BLANK_LINE, _LINE_END = lazy(r"\n\n"), lazy(r"\n")
_FILE = lazy(r"^([\w ./-]{1,100}\.(?:pdf|md|txt|html?|docx?|pptx?)(?:#[\w=-]+)?): ", re.M)
_ITEM = lazy(r"^(\d+)[.)] ", re.M)
_POINTS_AT_CONTEXT = lazy(
    r"(?:following|provided|given|retrieved|above|below|based on the|from the|using the|only the)"
    r" (?:pieces of )?(?:context|documents|sources|passages|excerpts|search results)"
    r"|(?:context|documents|sources|passages|excerpts)(?: information)? (?:is )?(?:above|below)",
    re.I,
)
_SHORTEST_CHUNK, _SHORTEST_PARAGRAPH = 80, 200
_FEWEST_UNFRAMED = 3
_NEARBY = 1500


def find(text: str, role: str) -> tuple[Style, list[Chunk]]:
    frame = None if role == "tool" else framed(text)
    if frame and (files := _files(text, frame[0])):
        return Style.HEADERS, files
    if frame and _is_context(text, role, *frame):
        return _split(text, frame[0])
    return Style.SEPARATORS, _unframed(text, role)


def _is_context(text: str, role: str, span: Span, is_closed: bool) -> bool:
    if span.end - span.start < _SHORTEST_PARAGRAPH:
        return False
    outside = f"{text[max(0, span.start - _NEARBY) : span.start]}\n{text[span.end :][:_NEARBY]}"
    is_asked = role == "user" and (
        QUESTION.search(outside) or outside.rstrip().endswith(QUESTION_MARKS)
    )
    if not is_asked and not _POINTS_AT_CONTEXT.search(outside):
        return False
    # With no closing mark, a heading may well begin more instructions.
    is_open_ended = not is_closed and role == "system" and text.find("\n#", *span) >= 0
    return not is_open_ended and not instructs(text, span)


def _split(text: str, span: Span) -> tuple[Style, list[Chunk]]:
    pieces = _pieces(text, span, RULE)
    if len(pieces) > 1 and _are_passages(text, pieces, _SHORTEST_CHUNK):
        return Style.SEPARATORS, [chunk_of(text, piece, piece) for piece in pieces]
    if len(items := _items(text, span)) > 1:
        return Style.HEADERS, items
    whole = Span(pieces[0].start, pieces[-1].end) if pieces else span
    for separator in (_BLANK_LINE, _LINE_END):
        pieces = _pieces(text, whole, separator)
        are_long = len(pieces) > 1 and _are_passages(text, pieces, _SHORTEST_PARAGRAPH)
        if are_long and (separator is _BLANK_LINE or is_prose(text, pieces)):  # not rows of data
            return Style.PARAGRAPHS, [chunk_of(text, piece, piece) for piece in pieces]
    return Style.FRAMED, [chunk_of(text, whole, whole)]


def _items(text: str, span: Span) -> list[Chunk]:
    """The context as a numbered list."""
    numbers = list(_ITEM.finditer(text, *span)) if text.startswith("1", span.start) else []
    if [number[1] for number in numbers] != [str(n + 1) for n in range(len(numbers))]:
        return []
    return _labelled(text, numbers, span.end)


def _files(text: str, span: Span) -> list[Chunk]:
    """The context as lines such as `terms.pdf#page=2: text`."""
    names = list(_FILE.finditer(text, *span)) if _FILE.match(text, *span) else []
    chunks = _labelled(text, names, span.end)
    bodies = [chunk.body for chunk in chunks]
    is_list = len(chunks) > 1 and span.end - span.start >= _SHORTEST_PARAGRAPH * len(chunks)
    return chunks if is_list and is_prose(text, bodies) else []


def _labelled(text: str, labels: list[re.Match[str]], last_end: int) -> list[Chunk]:
    ends = [*(label.start() for label in labels[1:]), last_end]
    return [
        chunk_of(text, trimmed(text, label.start(), end), trimmed(text, label.end(), end), label[1])
        for label, end in zip(labels, ends, strict=False)
    ]


def _unframed(text: str, role: str) -> list[Chunk]:
    """With no lead-in, the evidence is a score on every piece, or a question after them."""
    rules = [rule.end() for rule in RULE.finditer(text)] if "\n" in text else []
    if len(rules) < _FEWEST_UNFRAMED - 1:
        return []
    end = context_end(text, rules[-1])
    pieces = _pieces(text, Span(0, end), RULE)
    chunks = [chunk_of(text, piece, piece) for piece in _without_preamble(text, pieces)]
    if len(scored := [chunk for chunk in chunks if chunk.score is not None]) >= _FEWEST_UNFRAMED:
        return scored
    bodies = [chunk.body for chunk in chunks]
    rest = text[end:].rstrip()
    has_question = QUESTION.match(text) or QUESTION.search(rest) or rest.endswith(QUESTION_MARKS)
    is_asked = role == "user" and (has_question or _POINTS_AT_CONTEXT.search(rest))
    is_list = len(chunks) >= _FEWEST_UNFRAMED and _are_passages(text, bodies, _SHORTEST_CHUNK)
    return chunks if is_asked and is_list and is_prose(text, bodies) else []


def _without_preamble(text: str, pieces: list[Span]) -> list[Span]:
    """The first piece may begin with an instruction or the question, or hold nothing else."""
    if not pieces:
        return []
    start, end = pieces[0]
    opening = Span(start, end if (cut := text.find("\n\n", start, end)) < 0 else cut)
    is_lead_in = text[opening.end - 1] in ":?" or QUESTION.match(text)
    if not is_lead_in and not instructs(text, opening):
        return pieces
    rest = trimmed(text, opening.end, end)
    return [rest, *pieces[1:]] if rest.end - rest.start >= _SHORTEST_CHUNK else pieces[1:]


def _pieces(text: str, span: Span, separator: re.Pattern[str]) -> list[Span]:
    cuts = [edge for found in separator.finditer(text, *span) for edge in found.span()]
    edges = zip([span.start, *cuts[1::2]], [*cuts[::2], span.end], strict=True)
    return [piece for edge in edges if (piece := trimmed(text, *edge)).start < piece.end]


def _are_passages(text: str, pieces: list[Span], shortest: int) -> bool:
    """Not the sections of one Markdown document, nor worked examples, nor mails."""
    if any(end - start < shortest for start, end in pieces):
        return False
    are_sections = 2 * sum(text[start] == "#" for start, _ in pieces) > len(pieces)
    examples = sum(
        text.startswith(("Q:", "Input:", "Example", "User:", "From:"), s) for s, _ in pieces
    )
    return not are_sections and 2 * examples < len(pieces)
