"""Blocks that are sent again on call after call."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from ctxaudit.analysis.hits import Place
from ctxaudit.trace import EMPTY, Call, Chain, links_of, unvisited

NAMED = 3  # blocks, tools or servers that a finding names


class ResentBlock(NamedTuple):
    link: Chain
    first: Place  # where it was first sent
    tokens: int
    sends: int


def times_sent(
    calls: Iterable[Call],
    *sections: str,
    each: Callable[[Call], float] = lambda _: 1,
    among: Container[Chain] | None = None,
) -> list[tuple[Chain, Place, float]]:
    """Every distinct link, where it was first sent, and `each` summed over the calls it is in."""
    sends: dict[Chain, float] = defaultdict(int)
    firsts: list[tuple[Call, str, Chain]] = []
    visited: set[Chain] = set()
    for call in calls:
        for section in sections:
            end = getattr(call, section)
            sends[end] += each(call)
            if end.depth and end not in visited:
                firsts += [(call, section, link) for link in unvisited(end, visited)]
    for _, _, link in reversed(firsts):
        sends[link.parent] += sends[link]
    wanted = (first for first in firsts if among is None or first[2] in among)
    return [(first[2], Place(*first), sends[first[2]]) for first in wanted]


def resent(
    calls: Sequence[Call], weigh: Callable[[Chain], int], least: float = 0
) -> tuple[list[tuple[Call, int]], list[ResentBlock]]:
    """The calls that hold links with a weight, each with its total; and those blocks, with the
    most tokens over all their sends first. A block of under `least` tokens has no weight.
    """
    links = links_of(chain.from_iterable(map(attrgetter("system", "messages"), calls)))
    weights = {link: n for link in links if link.block.tokens >= least and (n := weigh(link))}
    if not weights:
        return [], []
    totals = {EMPTY: 0}
    for link in links:
        totals[link] = totals[link.parent] + weights.get(link, 0)
    sizes = [(c, c.scaled(n)) for c in calls if (n := totals[c.system] + totals[c.messages])]
    # A block is in several chains when its marker moves, or when what precedes it changes.
    blocks: dict[int, ResentBlock] = {}
    holders = (call for call, _ in sizes)
    for link, place, sends in times_sent(holders, "system", "messages", among=weights):
        key = link.block.digest
        block = blocks.get(key) or ResentBlock(link, place, place.call.scaled(weights[link]), 0)
        blocks[key] = block._replace(sends=block.sends + int(sends))
    return sizes, sorted(blocks.values(), key=lambda block: -block.tokens * block.sends)


def ranking(sizes: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """The names with the largest totals."""
    totals: Counter[str] = Counter()
    for name, size in sizes:
        totals[name] += size
    return totals.most_common(NAMED)
