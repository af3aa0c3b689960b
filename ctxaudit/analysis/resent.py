"""Blocks that are sent again on call after call."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ctxaudit.analysis.hits import Place
from ctxaudit.trace import Call, Chain, folding, unvisited

NAMED = 3  # blocks, tools or servers that a finding names


class ResentBlock(NamedTuple):
    link: Chain
    first: Place  # where it was first sent
    tokens: int
    sends: int


def times_sent(
    calls: Iterable[Call], *sections: str, each: Callable[[Call], float] = lambda _: 1
) -> list[tuple[Chain, Place, float]]:
    """Every distinct link, where it was first sent, and `each` summed over the calls it is in."""
    sends: dict[Chain, float] = defaultdict(int)
    firsts: list[tuple[Chain, Place]] = []
    visited: set[Chain] = set()
    for call in calls:
        for section in sections:
            chain = getattr(call, section)
            sends[chain] += each(call)
            firsts += ((link, Place(call, section, link)) for link in unvisited(chain, visited))
    for link, _ in reversed(firsts):
        sends[link.parent] += sends[link]
    return [(link, place, sends[link]) for link, place in firsts]


def resent(
    calls: Sequence[Call], weigh: Callable[[Chain], int]
) -> tuple[list[tuple[Call, int]], list[ResentBlock]]:
    """The calls that hold links with a weight, each with its total; and those blocks, with the
    most tokens over all their sends first.
    """
    total = folding(lambda tokens, link: tokens + weigh(link), 0)
    sizes = [(c, c.scaled(n)) for c in calls if (n := total(c.system) + total(c.messages))]
    # A block is in several chains when its marker moves, or when what precedes it changes.
    blocks: dict[int, ResentBlock] = {}
    for link, place, sends in times_sent((call for call, _ in sizes), "system", "messages"):
        if tokens := total(link) - total(link.parent):
            key = link.block.digest
            block = blocks.get(key) or ResentBlock(link, place, place.call.scaled(tokens), 0)
            blocks[key] = block._replace(sends=block.sends + int(sends))
    return sizes, sorted(blocks.values(), key=lambda block: -block.tokens * block.sends)


def ranking(sizes: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """The names with the largest totals."""
    totals: Counter[str] = Counter()
    for name, size in sizes:
        totals[name] += size
    return totals.most_common(NAMED)
