"""How one template writes its chunks: learned from a sample, then applied to every text."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ctxaudit.layout.learning.delimiters import Delimiter, delimiter_of
from ctxaudit.layout.learning.evidence import Filling, come_apart, could_be_passages, evidence_of
from ctxaudit.layout.learning.fields import Fields, fields_of
from ctxaudit.layout.learning.records import main_string, records_in
from ctxaudit.layout.learning.scores import direction_of, fraction_in
from ctxaudit.layout.learning.shapes import FILE_NAME, MOST, NEARLY_ALL, share
from ctxaudit.layout.learning.slots import Slot, slots_of
from ctxaudit.layout.metadata import are_rated, described
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.style import Style
from ctxaudit.layout.styles.json_lists import find_in_string, unescaped
from ctxaudit.trace import Chunk, Evidence, Span

FEWEST_TEXTS = 4
_ITEMS_EXAMINED = 200
_NUMBER = lazy(
    r"""\W*(?:[^\W\d]+ ?#?)?(\d{1,3})(?![\w-]|[.:]\d)|<[^<>]*?\b(?:id|index|n)=["']?([^"'\s>]+)"""
)
_SOURCE = lazy(FILE_NAME)
_ROW = lazy(r"- |\||[^\s,]+,\S|(?s:.*)\n\W{3,}\Z")


class Scheme(NamedTuple):
    slot: Slot | None = None  # with neither of these two, chunks are the records of a list
    delimiter: Delimiter | None = None
    fields: Fields = Fields()
    direction: int = 0  # of a score with an unknown name; 0 where there is none
    style: Style = Style.PLAIN
    evidence: Evidence = Evidence.RECURRING
    in_string: bool = False  # all this holds inside one string of a JSON object

    def chunks(self, text: str) -> list[Chunk]:
        if not self.in_string:
            return self._chunks(text)
        string = main_string(text)
        return find_in_string(text, string, self._chunks) if string else []

    def _items(self, text: str) -> list[Span]:
        if not (self.slot and self.delimiter):
            return records_in(text)
        span = self.slot.span(text)
        return self.delimiter.items(text, span) if span else []

    def _chunks(self, text: str) -> list[Chunk]:
        items = self._items(text)
        return [self._chunk(text, item, self.fields.body(text, item)) for item in items]

    def _chunk(self, text: str, item: Span, body: Span) -> Chunk:
        chunk = described(text, item, body)
        header = _header(text, chunk)
        if chunk.score is None and self.direction and (score := fraction_in(header)):
            chunk = chunk._replace(score=self.direction * score)
        return chunk._replace(label=_label(header, chunk.label))


def learn(texts: Sequence[str], questions: Sequence[str], role: str) -> Scheme | None:
    """From distinct texts of one template, each with the user's turn where that lies elsewhere."""
    strings = list(map(main_string, texts))
    if is_wrapped := share(strings) >= NEARLY_ALL:
        found = [(t, q, s) for t, q, s in zip(texts, questions, strings, strict=True) if s]
        texts = [unescaped(text[start:end]) for text, _, (start, end) in found]
        questions = [text[:start] + text[end:] + asked for text, asked, (start, end) in found]
    for candidate in _candidates(texts, role):
        if scheme := _confirmed(candidate, texts, questions, role):
            return scheme._replace(style=Style.JSON, in_string=True) if is_wrapped else scheme
    return None


def _candidates(texts: Sequence[str], role: str) -> Iterator[Scheme]:
    if share(map(records_in, texts)) >= MOST:
        yield Scheme()
        return
    for slot in slots_of(texts, may_ask=role == "user"):
        fillings = slot.fillings(texts)
        if len(fillings) >= MOST * len(texts) and (delimiter := delimiter_of(fillings)):
            yield Scheme(slot, delimiter)


def _confirmed(
    scheme: Scheme, texts: Sequence[str], questions: Sequence[str], role: str
) -> Scheme | None:
    """The scheme in full, if its items are retrieved passages."""
    spans = list(map(scheme._items, texts))
    if share(each[1:] for each in spans) < MOST:
        return None
    items = [text[slice(*span)] for text, each in zip(texts, spans, strict=True) for span in each]
    examined = items[:: 1 + len(items) // _ITEMS_EXAMINED]
    scheme = scheme._replace(fields=fields_of(examined, are_records=not scheme.slot))
    lists = [(t, q, each) for t, q, each in zip(texts, questions, spans, strict=True) if each[1:]]
    bodies = [[scheme.fields.body(text, item) for item in each] for text, _, each in lists]
    passages = [_passages(text, each) for (text, _, _), each in zip(lists, bodies, strict=True)]
    if not could_be_passages(passages):  # most tools' results end here, before any header is read
        return None
    found = [
        (text, question, list(map(partial(scheme._chunk, text), each, inner)))
        for (text, question, each), inner in zip(lists, bodies, strict=True)
    ]
    fillings = [_filling(*each) for each in found]
    text, _, chunks = found[0]
    caption = text[: chunks[0].whole.start][-200:] if scheme.fields.cells else ""
    direction = direction_of([filling.headers for filling in fillings], caption)
    scheme = scheme._replace(direction=direction, style=_style(scheme, text, chunks[0]))
    if are_rated(text, scheme._chunks(text)):
        return None
    is_named = share(each[0].score is not None for _, _, each in found) >= NEARLY_ALL
    evidence = evidence_of(
        fillings,
        is_scored=is_named or bool(direction),
        is_delimited=scheme.style not in (Style.HEADERS, Style.ROWS, Style.PARAGRAPHS),
        is_result=role == "tool",
    )
    if scheme.style is Style.PARAGRAPHS and come_apart(fillings):
        scheme = scheme._replace(style=Style.SEPARATORS)
    return scheme._replace(evidence=evidence) if evidence else None


def _filling(text: str, question: str, chunks: list[Chunk]) -> Filling:
    rest = f"{text[: chunks[0].whole.start]}\n{text[chunks[-1].whole.end :]}\n{question}"
    bodies = _passages(text, [chunk.body for chunk in chunks])
    return Filling([_header(text, chunk) for chunk in chunks], bodies, rest)


def _passages(text: str, bodies: list[Span]) -> list[str]:
    written = [text[start:end] for start, end in bodies]
    return [unescaped(body) if "\\" in body else body for body in written]


def _header(text: str, chunk: Chunk) -> str:
    (start, end), body = chunk.whole, chunk.body
    return f"{text[start : body.start]}\n{text[body.end : end]}"


def _label(header: str, name: str | None) -> str | None:
    if number := _NUMBER.match(header):
        return number[1] or number[2]
    source = _SOURCE.search(header)
    return source[0].rstrip("\"',)]>") if source else name


def _style(scheme: Scheme, text: str, chunk: Chunk) -> Style:
    header = text[chunk.whole.start : chunk.body.start]
    if not scheme.delimiter or (scheme.fields.cells and header.startswith("{")):
        return Style.JSON if header.startswith(("{", '"')) and "'" not in header[:2] else Style.REPR
    if scheme.fields.cells or _ROW.match(header.rstrip("\n")):
        return Style.ROWS
    if header.startswith("<") and text.endswith(">", 0, chunk.whole.end):
        return Style.TAGS
    if scheme.delimiter.opens or (scheme.delimiter.is_bare and chunk.whole != chunk.body):
        return Style.HEADERS
    return Style.PARAGRAPHS if scheme.delimiter.is_bare else Style.SEPARATORS
