"""Chunks that a prompt already holds, word for word or nearly."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from ctxaudit.analysis.history.examples import Examples
from ctxaudit.analysis.retrieval.lexical import UNSPACED, searchable
from ctxaudit.analysis.retrieval.retrieval import Retrieval, SentChunk
from ctxaudit.layout.learning.shapes import size
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.style import Style
from ctxaudit.layout.styles.json_lists import unescaped
from ctxaudit.trace import EMPTY, Call, Chain, Span, digest, folding

_UNSPACED = lazy(f"[{UNSPACED}]")  # each such character counts as a word
_SHORTEST = 80  # bytes
_MARKS, _SENTENCES, _MARK_LENGTH = 5, 16, 32
_NEARLY = 0.8  # of a chunk's runs of three words


class ChunkCopy(NamedTuple):
    sent: SentChunk
    original: SentChunk
    exact: bool


class HeldChunks(NamedTuple):
    """The chunks of a chain. Chains that grow from one another share one `marks`."""

    marks: dict[int | str, SentChunk]
    known: int = 0  # how many of the marks are this chain's
    copies: int = 0
    tokens: int = 0
    latest: tuple[ChunkCopy, ...] = ()  # those of the last block that has any

    @property
    def is_relisted(self) -> bool:
        """Whether one list is there twice. Two finds of a passage would be numbered apart."""
        twins = [(c.sent, c.original) for c in self.latest if c.exact]
        return (
            sum(
                (copy.chunk.label or "").isdigit()
                and copy.chunk.label == original.chunk.label
                and copy.link.turns == original.link.turns
                and not copy.link.is_result
                for copy, original in twins
            )
            > 1
        )


class Copies:
    """Examines a shared link once, with or without its cache marker. Examples hold nothing."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._examples = Examples(calls).with_chunks
        self._by_digest: dict[tuple[int, int], HeldChunks] = {}
        self._after = cache(self._folder)

    def of(self, call: Call) -> HeldChunks:
        system = call.system if call.system.tally.retrieved else EMPTY
        if not call.messages.tally.retrieved:
            return self._after(EMPTY)(system)
        return self._after(system)(call.messages)

    def among(self, retrieval: Retrieval, system: Chain, near: bool) -> set[int]:
        """The positions of its copies, exact or `near`, in a call with that system text."""
        held = self._after(system if retrieval.section == "messages" else EMPTY)
        copied = {
            (copy.sent.link.digest, copy.sent.chunk)
            for link in {sent.link for sent in retrieval.chunks}
            for copy in held(link).latest
            if near or copy.exact
        }
        chunks = enumerate(retrieval.chunks)
        return {position for position, sent in chunks if (sent.link.digest, sent.chunk) in copied}

    def _folder(self, system: Chain) -> Callable[[Chain], HeldChunks]:
        """What each chain holds when it follows that system text."""

        def step(held: HeldChunks, link: Chain) -> HeldChunks:
            layout = link.block.layout
            if not (layout and layout.chunks) or link.digest in self._examples:
                return held
            if (key := (system.digest, link.digest)) not in self._by_digest:
                self._by_digest[key] = _adding(held, link)
            return self._by_digest[key]

        return folding(step, self._after(EMPTY)(system) if system else HeldChunks({}))


def _adding(held: HeldChunks, link: Chain) -> HeldChunks:
    is_first_heir = held.known and len(held.marks) == held.known
    marks = held.marks if is_first_heir else dict(islice(held.marks.items(), held.known))
    copies, text_of = [], cache(lambda link: link.block.text)  # each reading decodes all of it
    for sent, body in _bodies(link):
        if (whole := digest(body)) in marks:
            copies.append(ChunkCopy(sent, marks[whole], exact=True))
            continue
        fragments = dict.fromkeys(_fragments(body), sent)
        if shared := fragments.keys() & marks.keys():
            suspects = dict.fromkeys(marks[mark] for mark in fragments if mark in shared)
            alike = (s for s in suspects if _is_mostly_in(body, text_of(s.link), s.chunk.body))
            if original := next(alike, None):
                copies.append(ChunkCopy(sent, original, exact=False))
            fragments |= {mark: marks[mark] for mark in shared}
        marks[whole] = sent
        marks.update(fragments.items())
    tokens = held.tokens + sum(copy.sent.tokens for copy in copies)
    return HeldChunks(
        marks, len(marks), held.copies + len(copies), tokens, tuple(copies) or held.latest
    )


def _bodies(link: Chain) -> Iterator[tuple[SentChunk, str]]:
    text, layout = link.block.text, link.block.layout
    for chunk in layout.chunks if layout else ():
        body = text[chunk.body.start : chunk.body.end]
        if layout and size(body[:_SHORTEST]) >= _SHORTEST:
            yield SentChunk(link, chunk), unescaped(body) if layout.style == Style.JSON else body


def _fragments(body: str) -> list[str]:
    """Its opening and some sentences', picked by their text so that a near copy picks the same."""
    sentences = body.replace("\n", " ").replace("\u3002", ". ").split(". ", _SENTENCES)
    picked = sorted(sentences)[-_MARKS:]
    length = _MARK_LENGTH // 2 if "\u3002" in body else _MARK_LENGTH
    return [part[:length] for part in (body, *picked) if len(part) >= length]


def _is_mostly_in(body: str, text: str, other: Span) -> bool:
    mine, theirs = _triples(body), _triples(unescaped(text[slice(*other)]))
    return bool(mine) and len(mine & theirs) >= _NEARLY * len(mine)


def _triples(text: str) -> set[tuple[bytes, ...]]:
    words = searchable(text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)).split()
    return set(zip(words, words[1:], words[2:], strict=False))
