"""Divides a log from its indexes. The result depends on the log alone, never on the workers."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ctxaudit.division.borrowing import forerunners, landmarks, overlap
from ctxaudit.division.cutting import cut
from ctxaudit.division.index import Index
from ctxaudit.division.outline import Outline

# Partitions that would replay more than this share of the log again are too small to pay.
MOST_OVERLAP = 0.9


class Rows(NamedTuple):
    """What a partition takes from one batch, in order."""

    taken: Sequence[int]
    borrowed: Sequence[int]  # those of them that are replayed here, and counted elsewhere


Partition = dict[int, Rows]  # by the batch's position


def divide(indexes: Sequence[Index], weight: int) -> list[Partition]:
    """Into partitions of about that weight at most, as far as strands and caches allow."""
    log = Outline(indexes)
    while not (overlaps := _overlaps(log, owned := cut(log, weight))):
        weight *= 2
    starts = list(accumulate((len(index.times) for index in indexes), initial=0))
    parts = zip(owned, overlaps, forerunners(log, owned), landmarks(log, owned), strict=True)
    return [_by_batch(starts, own, set[int]().union(*borrowed)) for own, *borrowed in parts]


def _overlaps(log: Outline, partitions: Sequence[Sequence[int]]) -> list[set[int]] | None:
    """None where they are too large, as when sessions last for much of the log."""
    found, room = [], MOST_OVERLAP * len(log.times)
    for own in partitions:
        found.append(overlap(log, own))
        if (room := room - len(found[-1])) < 0:
            return None
    return found


def _by_batch(starts: Sequence[int], own: Sequence[int], needed: set[int]) -> Partition:
    borrowed = sorted(needed.difference(own))
    taken = sorted([*own, *borrowed])

    def rows(calls: list[int], start: int, end: int) -> Sequence[int]:
        within = calls[bisect_left(calls, start) : bisect_left(calls, end)]
        return array("I", [call - start for call in within])

    return {
        batch: Rows(found, rows(borrowed, *ends))
        for batch, ends in enumerate(pairwise(starts))
        if (found := rows(taken, *ends))
    }
