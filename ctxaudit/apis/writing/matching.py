"""Which block of the request each block of its edited copy came from."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from ctxaudit.trace import Block

# From the surest sign to the weakest.
_KEYS: tuple[Callable[[Block], Hashable], ...] = (
    lambda block: block,
    lambda block: (block.digest, block.slot),
    lambda block: block.digest,
    lambda block: (block.kind, block.role, block.name, block.ref, block.slot),
    lambda block: (block.kind, block.ref, block.name) if block.ref or block.name else None,
    lambda block: block.ref if block.role == "tool" else None,
)


def origins(old: Sequence[Block], new: Sequence[Block]) -> list[int | None]:
    """For each new block, the position of an old one. Order settles it among equals."""
    found: list[int | None] = [None] * len(new)
    for key in _KEYS:
        taken = set(found)
        free = defaultdict(list)
        for position, block in enumerate(old):
            if position not in taken and key(block) is not None:
                free[key(block)].append(position)
        last = -1
        for index, block in enumerate(new):
            if found[index] is None and (candidates := free.get(key(block))):
                found[index] = candidates.pop(bisect(candidates, last) % len(candidates))
            if (origin := found[index]) is not None:
                last = origin
    return found
