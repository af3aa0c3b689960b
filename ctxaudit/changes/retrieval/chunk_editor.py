"""Puts other chunks in a retrieval's place, in every call that sends it."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import groupby, zip_longest
from typing import NamedTuple

from ctxaudit.analysis.retrieval.retrieval import ChunkText, Retrieval, SentChunk, identity
from ctxaudit.analysis.retrieval.retrievals import Retrievals, links_up_to
from ctxaudit.changes.editor import Editor
from ctxaudit.layout.frames import layout_of
from ctxaudit.layout.patterns import lazy
from ctxaudit.trace import EMPTY, Block, Call, Chain, Chunk, Kind, Layout, Span, folding

_WORD = lazy(r"\w")


class Placed(NamedTuple):
    """A chunk to be sent, and its text from now on."""

    sent: SentChunk
    piece: ChunkText


# Given a retrieval, the chunks to send in its place: at least one, and no more than it has.
Arrange = Callable[[Call, Retrieval], Sequence[Placed]]


def placed(retrieval: Retrieval, positions: Sequence[int] | None = None) -> list[Placed]:
    chunks = list(map(Placed, retrieval.chunks, retrieval.pieces()))
    return chunks if positions is None else [chunks[position] for position in positions]


def arranged(calls: Sequence[Call], editor: Editor, arrange: Arrange) -> list[Call]:
    """The first call that sends a retrieval decides, so what was cached stays the same."""
    retrievals, chunk_editor, seen = (
        Retrievals(calls, editor.catalog.settings.reranker),
        ChunkEditor(editor),
        set(),
    )
    for call in calls:
        for retrieval in retrievals.with_history(call):
            if (key := retrieval.key) not in seen:
                seen.add(key)
                chunk_editor.plan(call, retrieval, arrange(call, retrieval))
    return list(map(chunk_editor.edit, calls))


class ChunkEditor:
    """Holds what is planned for each retrieval, and edits calls to match."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._plans: dict[Hashable, list[Block | None]] = {}
        self._moved = cache(self._in_place_of)
        self._rewrite = folding(self._step, EMPTY)

    def plan(self, call: Call, retrieval: Retrieval, chunks: Sequence[Placed]) -> None:
        if list(chunks) != placed(retrieval):
            self._plans[retrieval.key] = _filled(self._editor, call, retrieval, chunks)
            self._rewrite = folding(self._step, EMPTY)  # the last one remembers old plans

    def edit(self, call: Call) -> Call:
        if not self._plans:
            return call
        system, messages = self._rewrite(call.system), self._rewrite(call.messages)
        return self._editor.edit(call, system=system, messages=messages)

    def _step(self, _: Chain, link: Chain) -> Chain:
        """A plan is for a whole retrieval: one of its blocks may be in another retrieval too."""
        links = links_up_to(link)
        old, done = [each.block for each in links], self._rewrite(links[0].parent)
        plan = self._plans.get(tuple(map(identity, old))) if link.block.layout else None
        if not plan:
            return link if done is links[0].parent else self._editor.chain(old, done)
        for block, new in zip(old, plan, strict=True):
            if new:
                done = self._editor.chain([self._moved(new, block)], done)
            elif block.marker:
                done = self._editor.mark_end(done, block.marker)
        return done

    @staticmethod
    def _in_place_of(new: Block, old: Block) -> Block:
        slot = new.slot if new.kind is Kind.DOCUMENT else old.slot
        return new._replace(slot=slot, opens=old.opens, marker=old.marker)


def _filled(
    editor: Editor, call: Call, retrieval: Retrieval, chunks: Sequence[Placed]
) -> list[Block | None]:
    """Each block of the retrieval, with the chunks in its first places; None if it is empty."""
    blocks: list[Block | None] = []
    places = zip_longest(retrieval.chunks, chunks)
    for link, group in groupby(places, lambda place: place[0].link):
        pairs = [(sent.chunk, new) for sent, new in group]
        text, laid = _spliced(link.block.text, pairs)
        part, first = link.block.part, pairs[0][1]
        if part.kind is Kind.DOCUMENT and first:  # its title and settings move with it
            origin = first.sent.link.block
            part = part._replace(name=origin.name, slot=origin.slot)
        block = editor.block(call, part._replace(text=text))
        # The new text may have too few chunks to be recognized, but they are known here.
        memory = block.layout.memory if block.layout else ()
        evidence = (link.block.layout or Layout()).evidence
        layout = layout_of(text, laid, memory, retrieval.style, evidence) if laid else None
        blocks.append(block._replace(layout=layout) if text.strip() else None)
    return blocks


def _spliced(text: str, pairs: list[tuple[Chunk, Placed | None]]) -> tuple[str, tuple[Chunk, ...]]:
    written, done, chunks = "", 0, []
    for old, new in pairs:
        gap, done = text[done : old.whole.start], old.whole.end
        if new or _WORD.search(gap):
            written += gap
        if new:
            start, (header, body, footer) = len(written), new.piece
            written += header + body + footer
            inner = Span(start + len(header), len(written) - len(footer))
            chunks.append(new.sent.chunk._replace(whole=Span(start, len(written)), body=inner))
    return written + text[done:], tuple(chunks)
