"""Divides a log from its indexes. The result depends on the log alone, never on the workers."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from heapq import nlargest
from itertools import accumulate, chain, pairwise
from math import ceil, inf
from typing import Any, NamedTuple

from ctxaudit.assembly.edges import MIN_FILLINGS
from ctxaudit.assembly.families import TEXTS_COMPARED
from ctxaudit.division.index import Index
from ctxaudit.division.strands import Strands
from ctxaudit.trace import grouped

# Prompts are gathered from this many partitions' worth of time. From more, each partition would
# have to open every batch.
GATHERED = 8
# One lifetime shows what the cache holds, and the one before it how that came to be there.
LIFETIMES_REPLAYED = 2


class Rows(NamedTuple):
    """What a partition takes from one batch, in order."""

    taken: Sequence[int]
    borrowed: Sequence[int]  # those of them that are replayed here, and counted elsewhere


Partition = dict[int, Rows]  # by the batch's position


def divide(indexes: Sequence[Index], weight: int) -> list[Partition]:
    """Into partitions of at most about that weight, as far as strands allow."""
    return _Divider(indexes).partitions(weight)


class _Divider:
    def __init__(self, indexes: Sequence[Index]) -> None:
        def column(name: str) -> list[Any]:
            return list(chain.from_iterable(getattr(index, name) for index in indexes))

        self._starts = list(accumulate((len(index.times) for index in indexes), initial=0))
        self._times, self._weights = column("times"), column("weights")
        self._projects, self._openings = column("projects"), column("openings")
        self._heads, self._simulated = column("heads"), column("simulated")
        self._in_time = sorted(range(len(self._times)), key=self._times.__getitem__)
        self._by_opening = grouped(self._in_time, self._openings.__getitem__)
        strands, lifetimes, habits = Strands(indexes), column("lifetimes"), column("habits")
        # For each opening with a simulated bill: its cached calls, and how long they matter
        self._caches: dict[int, tuple[list[int], float]] = {}
        for opening, calls in self._by_opening.items():
            if len(calls) > 1 and any(map(self._simulated.__getitem__, calls)):
                cached = [call for call in calls if lifetimes[call]]
                lifetime = max(map(lifetimes.__getitem__, cached))
                # A call can renew, for ever, an entry that it would not have written itself.
                is_mixed = len(set(map(habits.__getitem__, cached))) > 1
                if is_mixed or inf in (lifetime, self._times[cached[-1]]):
                    for one, other in pairwise(cached):
                        strands.join(one, other)
                else:
                    self._caches[opening] = cached, LIFETIMES_REPLAYED * lifetime
        self._strands = list(map(strands.of, range(len(self._times))))
        # Most strands may be one call, and those take no list.
        longer = {strand for call, strand in enumerate(self._strands) if call != strand}
        calls_of_longer = (call for call, strand in enumerate(self._strands) if strand in longer)
        self._members = grouped(calls_of_longer, self._strands.__getitem__)

    def partitions(self, weight: int) -> list[Partition]:
        partitions, landmarks = [], cache(self._landmarks)
        busiest = nlargest(TEXTS_COMPARED, self._by_opening.values(), len)
        founders = {calls[0] for calls in busiest}  # a prompt's versions may open in many ways
        for own in self._cut(weight):
            borrowed = {*self._calls_of(self._overlap(own)), *founders}
            for opening, count in Counter(map(self._openings.__getitem__, own)).items():
                if count < len(self._by_opening[opening]):
                    borrowed.update(landmarks(opening))
            borrowed.difference_update(own)
            partitions.append(self._by_batch(sorted([*own, *borrowed]), sorted(borrowed)))
        return partitions

    def _calls_of(self, strands: Iterable[int]) -> Iterator[int]:
        return (call for strand in strands for call in self._members.get(strand, (strand,)))

    def _cut(self, most: int) -> Iterator[list[int]]:
        """Equal partitions, and an even number of them. No small prompt or project is cut."""
        total = sum(self._weights)
        size = total / (1 if total <= most else 2 * ceil(total / most / 2))
        own: list[int] = []
        done, end = 0, size
        for run in self._runs(GATHERED * most, size / 4):
            weight = sum(map(self._weights.__getitem__, run))
            if own and done + weight / 2 > end:
                yield own
                own, end = [], size * max(round(end / size) + 1, round(done / size) + 1)
            own += run
            done += weight
        yield own

    def _runs(self, period: int, small: float) -> Iterator[list[int]]:
        """Calls that stay together: by period, then by prompt and project, then by time."""
        firsts: dict[int, int] = {}
        for call in self._in_time:
            firsts.setdefault(self._strands[call], call)
        groups: dict[tuple[int, int, str], list[int]] = defaultdict(list)
        weights: Counter[tuple[int, int, str]] = Counter()
        done = 0
        for strand, first in firsts.items():
            key = done // period, self._openings[first], self._projects[first]
            weight = sum(map(self._weights.__getitem__, self._members.get(strand, (strand,))))
            groups[key].append(strand)
            weights[key] += weight
            done += weight
        for keys in grouped(groups, lambda key: key[:2]).values():
            for key in keys:
                strands = groups[key]
                step = len(strands) if weights[key] <= small else 1 + len(strands) // 1000
                for start in range(0, len(strands), step):
                    yield list(self._calls_of(strands[start : start + step]))

    def _overlap(self, own: list[int]) -> set[int]:
        """The strands that may have left in a cache what these calls are simulated to read."""
        strands, time = set[int](), self._times.__getitem__
        simulated = sorted(filter(self._simulated.__getitem__, own), key=time)
        for opening, calls in grouped(simulated, self._openings.__getitem__).items():
            cached, memory = self._caches.get(opening, ([], 0))
            end = 0
            for call in calls:
                start = bisect_left(cached, time(call) - memory, end, key=time)
                end = bisect_right(cached, time(call), start, key=time)
                strands.update(map(self._strands.__getitem__, cached[start:end]))
        return strands

    def _landmarks(self, opening: int) -> list[int]:
        """A prompt takes its id from its first versions, and its span from its ends."""
        calls, versions = self._by_opening[opening], dict[int, int]()
        for call in calls:
            if len(versions) < TEXTS_COMPARED:
                versions.setdefault(self._heads[call], call)
        return [*versions.values(), *calls[:MIN_FILLINGS], calls[-1]]

    def _by_batch(self, taken: list[int], borrowed: list[int]) -> Partition:
        def rows(calls: list[int], start: int, end: int) -> Sequence[int]:
            within = calls[bisect_left(calls, start) : bisect_left(calls, end)]
            return array("I", [call - start for call in within])

        return {
            batch: Rows(found, rows(borrowed, *ends))
            for batch, ends in enumerate(pairwise(self._starts))
            if (found := rows(taken, *ends))
        }
