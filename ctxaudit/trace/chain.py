"""Block sequences that share their prefixes, so that resent history costs nothing twice."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ctxaudit.trace.block import Block, Kind
from ctxaudit.trace.frozen import Frozen

T = TypeVar("T")

_MASK = 2**64 - 1
_STRIDE = 16
_ODD = 0x9E3779B97F4A7C15
_SPOKEN, _THINKING = (Kind.TEXT, Kind.DOCUMENT, Kind.MEDIA), Kind.THINKING


class Tally(Frozen, frozen=True):
    """Running totals that most blocks leave as they are."""

    results: int = 0  # tokens of tool results, without the retrieved text in them
    retrieved: int = 0
    memory: int = 0
    thinking: int = 0
    media: int = 0  # blocks
    unseen: int = 0  # blocks
    signed: int = 0  # blocks

    def plus(self, block: Block, is_result: bool) -> "Tally":
        layout = block.layout
        retrieved = block.tokens_in(*layout.retrieved) if layout else 0
        memory = block.tokens_in(*layout.memory) if layout else 0
        return Tally(
            self.results + (block.tokens - retrieved - memory if is_result else 0),
            self.retrieved + retrieved,
            self.memory + memory,
            self.thinking + (block.tokens if block.kind is _THINKING else 0),
            self.media + (block.media is not None),
            self.unseen + block.unseen,
            self.signed + block.signed,
        )


class Chain:
    """A block and all that precede it. Never changed once made; compare by `digest`.

    Every total is cumulative, so a question about a whole call takes constant time.
    `EMPTY` begins every chain, and has no `block`.
    """

    __slots__ = (
        *("_asked", "_far", "answered", "block", "depth", "digest", "items", "marked", "parent"),
        *("tally", "tokens", "turn", "turns"),
    )
    block: Block
    parent: "Chain"
    depth: int  # blocks
    digest: int
    tokens: int
    items: int  # messages, system elements or tool entries
    turns: int  # times the user has spoken; tool results are not turns
    turn: "Chain"  # what precedes the user's latest turn
    answered: "Chain"  # what precedes the latest reply: the messages of the call before
    marked: "Chain"  # the nearest earlier link with a cache marker
    tally: Tally
    _asked: "Chain | None"
    _far: "Chain"  # the nearest earlier link whose depth is a multiple of `_STRIDE`

    def __init__(self, parent: "Chain", block: Block) -> None:
        self.parent, self.block = parent, block
        self.depth = parent.depth + 1
        self.digest = ((parent.digest ^ parent.digest >> 29) * _ODD + block.digest) & _MASK
        self.tokens = parent.tokens + block.tokens
        self.items = parent.items + block.opens
        role, kind = block.role, block.kind
        is_result = role == "tool" or (block.observed and self.is_result)
        is_special = block.layout or block.media or block.unseen or block.signed
        is_tallied = is_result or is_special or kind is _THINKING
        self.tally = parent.tally.plus(block, is_result) if is_tallied else parent.tally
        speaks = role == "user" and block.opens and kind in _SPOKEN and not is_result
        if speaks and not (parent.depth and parent.block.role in ("user", "tool")):
            self.turns, self.turn, self._asked = parent.turns + 1, parent, None
        else:
            self.turns, self.turn, self._asked = parent.turns, parent.turn, parent._asked
            if self._asked is None and role != "user":
                self._asked = parent
        is_replying = role == "assistant" and parent.depth and parent.block.role != role
        self.answered = parent if is_replying else parent.answered
        self._far = parent._far if parent.depth % _STRIDE else parent
        self.marked = parent if parent.depth and parent.block.marker else parent.marked

    def __len__(self) -> int:
        return self.depth

    def __iter__(self) -> Iterator[Block]:
        """Every block, in order. This takes time in step with the depth: keep it off hot paths."""
        return (link.block for link in self.since(0))

    def __reduce__(self) -> str | tuple[Any, ...]:
        return (Chain, (self.parent, self.block)) if self.depth else "EMPTY"

    @property
    def is_result(self) -> bool:
        """Whether its block is what a tool returned, in the API's own form or as text."""
        block = self.block
        return block.role == "tool" or (block.observed and self.parent._asked not in (None, EMPTY))

    @property
    def asked(self) -> "Chain":
        """The chain up to the end of the user's latest turn."""
        return self if self._asked is None else self._asked

    def user_turn(self) -> list["Chain"]:
        """The links of the user's latest turn."""
        return self.asked.since(self.turn.depth)

    def lead_in(self) -> list["Chain"]:
        """The system messages just ahead of the user's latest turn, the latest first."""
        links, link = [], self.turn
        while link.depth and link.block.role == "system":
            links.append(link)
            link = link.parent
        return links

    def back(self) -> Iterator["Chain"]:
        """This link, then each earlier one."""
        link = self
        while link.depth:
            yield link
            link = link.parent

    def since(self, depth: int) -> list["Chain"]:
        """The links after the first `depth` blocks, in order."""
        links = []
        link = self
        while link.depth > depth:
            links.append(link)
            link = link.parent
        return links[::-1]

    def cut(self, depth: int) -> "Chain":
        link = self
        while link._far.depth > depth:
            link = link._far
        while link.depth > depth:
            link = link.parent
        return link

    def shared_with(self, other: "Chain") -> "Chain":
        """The longest prefix of this chain that also begins the other."""
        mine, theirs = self.cut(other.depth), other.cut(self.depth)
        while mine.digest != theirs.digest:
            mine, theirs = mine.parent, theirs.parent
        return mine

    @property
    def is_marked(self) -> bool:
        return self.marked.depth > 0 or (self.depth > 0 and bool(self.block.marker))

    def markers(self) -> list["Chain"]:
        """The links that carry a cache marker, in order."""
        links = []
        link = self if self.depth and self.block.marker else self.marked
        while link.depth:
            links.append(link)
            link = link.marked
        return links[::-1]


EMPTY = Chain.__new__(Chain)
EMPTY.parent = EMPTY.turn = EMPTY.answered = EMPTY.marked = EMPTY._asked = EMPTY._far = EMPTY
EMPTY.depth = EMPTY.digest = EMPTY.tokens = EMPTY.items = EMPTY.turns = 0
EMPTY.tally = Tally()


class Links:
    """Makes chains, each link once."""

    def __init__(self) -> None:
        self._first: dict[Block, Chain] = {}  # most blocks are in one place only
        self._later: dict[tuple[Chain, Block], Chain] = {}

    def link(self, chain: Chain, block: Block) -> Chain:
        link = self._first.get(block)
        if link is None:
            link = self._first[block] = Chain(chain, block)
        elif link.parent is not chain and (link := self._later.get((chain, block))) is None:
            link = self._later[chain, block] = Chain(chain, block)
        return link

    def extend(self, chain: Chain, blocks: Iterable[Block]) -> Chain:
        for block in blocks:
            chain = self.link(chain, block)
        return chain


def folding(step: Callable[[T, Chain], T], start: T) -> Callable[[Chain], T]:
    """A function that folds `step` over a chain's links, and visits a shared link only once."""
    known: dict[Chain, T] = {EMPTY: start}

    def fold(chain: Chain) -> T:
        if chain in known:
            return known[chain]
        pending = []
        while chain not in known:
            pending.append(chain)
            chain = chain.parent
        value = known[chain]
        for link in reversed(pending):
            value = known[link] = step(value, link)
        return value

    return fold


def unvisited(chain: Chain, visited: set[Chain]) -> list[Chain]:
    """The links of a chain that are not yet in `visited`, in order. They are added to it."""
    links = []
    while chain.depth and chain not in visited:
        links.append(chain)
        chain = chain.parent
    visited.update(links)
    return links[::-1]


def links_of(chains: Iterable[Chain]) -> list[Chain]:
    """Every link of the chains, once, and each after its parent."""
    visited: set[Chain] = set()
    return [link for chain in chains if chain.depth for link in unvisited(chain, visited)]
