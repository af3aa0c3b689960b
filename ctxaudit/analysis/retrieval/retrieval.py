"""The chunks that one search put into a prompt."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import count, groupby
from operator import attrgetter
from typing import NamedTuple

from ctxaudit.analysis.hits import Place
from ctxaudit.analysis.retrieval import order
from ctxaudit.layout.style import Style
from ctxaudit.layout.styles.json_lists import unescaped
from ctxaudit.trace import Block, Call, Chain, Chunk, Kind, Passage
from ctxaudit.trace.frozen import Frozen


class Basis(StrEnum):
    """Where scores come from."""

    LOGGED = "logged"
    HEADERS = "headers"
    BM25 = "BM25"
    RERANKER = "reranker"


GUESSED = Basis.BM25, Basis.RERANKER  # by us, against the question


class SentChunk(Frozen, frozen=True):
    """A chunk in its place in a prompt."""

    link: Chain
    chunk: Chunk
    score: float | None = None
    passage: Passage | None = None  # the logged one that it came from

    @property
    def tokens(self) -> int:
        block, (start, end) = self.link.block, self.chunk.whole
        return block.tokens * (end - start) // block.length

    def place(self, call: Call, note: str) -> Place:
        is_system = call.system.cut(self.link.depth).digest == self.link.digest
        return Place(call, "system" if is_system else "messages", self.link, self.chunk.whole, note)


class ChunkText(NamedTuple):
    """A chunk's text."""

    header: str
    body: str
    footer: str


def identity(block: Block) -> tuple[int, str]:
    """The same wherever a block is sent again. Only its slot tells a document from its copy."""
    return block.digest, block.slot if block.kind is Kind.DOCUMENT else ""


@dataclass(frozen=True, eq=False)
class Retrieval:
    """The chunks of one block, or of neighbouring blocks that hold one each, in order."""

    section: str  # system or messages
    chunks: tuple[SentChunk, ...]
    basis: Basis | None = None  # None where the chunks have no scores
    is_reused: bool = False  # sent whatever the question

    @property
    def style(self) -> str:
        layout = self.chunks[0].link.block.layout
        return layout.style if layout else ""

    @property
    def is_result(self) -> bool:
        return self.chunks[0].link.block.role == "tool"

    @property
    def is_ranked(self) -> bool:
        """Whether the scores say what bears on this question. Those of reused text do not."""
        return bool(self.basis) and not (self.is_reused and self.basis is Basis.HEADERS)

    @property
    def is_guess(self) -> bool:
        """Whether nothing but line breaks says that these are chunks."""
        return self.style == Style.PARAGRAPHS and self.basis in (None, *GUESSED)

    @cached_property
    def blocks(self) -> list[Block]:
        return [link.block for link, _ in groupby(sent.link for sent in self.chunks)]

    @cached_property
    def key(self) -> Hashable:
        """The same in every call that sends these chunks."""
        return tuple(map(identity, self.blocks))

    @cached_property
    def tokens(self) -> int:
        """Separators and wrappers included."""
        return sum(b.tokens_in(*b.layout.retrieved) for b in self.blocks if b.layout)

    @cached_property
    def scores(self) -> list[float]:
        return [sent.score or 0.0 for sent in self.chunks]

    @cached_property
    def ranking(self) -> list[int]:
        """Positions, best first. With no scores, the order sent is taken to be that."""
        scores = self.scores
        return sorted(range(len(scores)), key=lambda position: -scores[position])

    def depth(self, position: int) -> float:
        """The share of the tokens that precede a chunk's midpoint."""
        sizes = [sent.tokens for sent in self.chunks]
        return (sum(sizes[:position]) + sizes[position] / 2) / (sum(sizes) or 1)

    def pieces(self) -> list[ChunkText]:
        found = []
        for link, chunks in groupby(self.chunks, attrgetter("link")):
            text = link.block.text
            for (start, end), (opens, closes), _, _ in (sent.chunk for sent in chunks):
                found.append(ChunkText(text[start:opens], text[opens:closes], text[closes:end]))
        return found

    def bodies(self) -> list[str]:
        bodies = [piece.body for piece in self.pieces()]
        return list(map(unescaped, bodies)) if self.style == Style.JSON else bodies

    @cached_property
    def in_document_order(self) -> bool:
        """Whether the chunks are parts of one document, in its own order."""
        pieces, labels = self.pieces(), [sent.chunk.label for sent in self.chunks]
        headers = (f"{piece.header}\n{piece.footer}" for piece in pieces)
        ids = (sent.passage.id if sent.passage else None for sent in self.chunks)
        return (
            order.ascends(map(order.place_in_header, headers, labels, count()))
            or order.ascends(map(order.place_in_id, ids))
            or order.ascends(map(order.place_in_id, labels))
            or order.overlap([piece.body for piece in pieces])
        )
