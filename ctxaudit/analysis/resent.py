"""Blocks that are sent again on call after call."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxaudit.trace import Call, Chain, folding

SHOWN = 3  # blocks, tools or servers that a finding names


@dataclass(eq=False)
class Load:
    """A block of interest, on top of those before it in its chain."""

    link: Chain
    tokens: int
    earlier: "Load | None"
    total: int
    call: Call  # the first to send it
    section: str
    sends: int = 0


class Resent(NamedTuple):
    calls: list[tuple[Call, int]]  # those that carry any, and how many tokens
    blocks: list[Load]  # each distinct one, with the most tokens over all its sends first


def resent(calls: Sequence[Call], weigh: Callable[[Chain], int]) -> Resent:
    """Follows the links that have a weight through the calls, weighing a shared link once."""
    loads: list[Load] = []

    def step(earlier: Load | None, link: Chain) -> Load | None:
        if not (tokens := weigh(link)):
            return earlier
        total = tokens + (earlier.total if earlier else 0)
        loads.append(Load(link, tokens, earlier, total, call, section))
        return loads[-1]

    top, carrying = folding(step, None), []
    for call in calls:
        total = 0
        for section in ("system", "messages"):
            if load := top(getattr(call, section)):
                load.sends += 1
                total += load.total
        if total:
            carrying.append((call, call.scaled(total)))
    return Resent(carrying, _distinct(loads))


def _distinct(loads: list[Load]) -> list[Load]:
    """A block is in several chains when its marker moves, or when what precedes it changes."""
    for load in reversed(loads):
        if load.earlier:
            load.earlier.sends += load.sends
    first: dict[int, Load] = {}
    for load in loads:
        if (known := first.setdefault(load.link.block.digest, load)) is not load:
            known.sends += load.sends
        load.tokens = load.call.scaled(load.tokens)
    return sorted(first.values(), key=lambda load: -load.tokens * load.sends)


def ranking(sizes: Iterator[tuple[str, int]]) -> list[tuple[str, int]]:
    """The names with the largest totals."""
    totals: Counter[str] = Counter()
    for name, size in sizes:
        totals[name] += size
    return totals.most_common(SHOWN)
