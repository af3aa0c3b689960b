"""Which calls each partition judges and counts.

Prompts bear on one another through caches and side calls, so a partition is mostly all the traffic
of some stretch of time. But a rule would misjudge a sliver of a prompt, so one with few calls stays
whole, or is cut into large pieces of its own.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from math import ceil

from ctxaudit.division.outline import Outline
from ctxaudit.division.strands import Unions
from ctxaudit.trace import grouped

# A partition holds up to this many pieces, and gathers a coding agent's project from as many
# partitions' worth of time. From more, it would have to open every batch.
PIECES = 8
FEWEST_CALLS = 250  # of a prompt in a partition, unless they weigh too much
BUSY_SHARE = 0.1  # of the log's calls: where calls are large, this is as many as can be had


def cut(log: Outline, most: int) -> list[list[int]]:
    """Into an even number of about equal partitions, or into one."""
    total = sum(log.weights)
    count = 1 if total <= most else 2 * ceil(total / most / 2)
    size, enough = total / count, min(FEWEST_CALLS * count, BUSY_SHARE * len(log.weights))
    scarce = [calls for calls in (*log.judged_together, *log.templates) if len(calls) < enough]
    starts = _bundles(log, scarce, size / 2)
    groups = _groups(log, starts, enough, size / PIECES)
    pieces = (piece for calls in groups for piece in _pieces(log, calls, starts, size))
    places = _packed(log, _in_order(log, pieces, starts, PIECES * size), starts, size)
    _gather_slivers(log, places, starts, size / 4)
    partitions = grouped(log.in_time, lambda call: places[starts[call]])
    return [partitions[number] for number in sorted(partitions)]


def _bundles(log: Outline, prompts: Iterable[list[int]], most: float) -> Sequence[int]:
    """For each call, where in time the first call comes of those that it must stay with.

    They are its strand and, up to that weight, the other strands of any of these prompts in it.
    """
    bundles, weights = Unions(len(log.strands)), dict[int, int]()
    for calls in takewhile(lambda c: log.weight_of(c) <= most, sorted(prompts, key=log.weight_of)):
        joined = {bundles.of(log.strands[call]) for call in calls}
        weights |= {one: log.weight_of(log.calls_of([one])) for one in joined if one not in weights}
        if (weight := sum(map(weights.__getitem__, joined))) <= most:
            weights[first := min(joined)] = weight
            for other in joined:
                bundles.join(first, other)
    owners = list(map(bundles.of, log.strands)) if weights else log.strands
    firsts = array("I", [0]) * len(owners)
    for position in reversed(range(len(owners))):
        firsts[owners[log.in_time[position]]] = position
    return array("I", map(firsts.__getitem__, owners))


def _groups(
    log: Outline, starts: Sequence[int], enough: float, small: float
) -> Iterable[list[int]]:
    """What is cut apart, bundle after bundle: each coding agent's project, each prompt that has not
    `enough` calls, and all the others together.

    A bundle with several goes with the lightest that is not `small`: the others can spare it.
    """
    busy, apart = list[int](), list[list[int]]()
    for judged in log.judged_together:
        for project, calls in grouped(judged, log.projects.__getitem__).items():
            if project or len(calls) < enough:
                apart.append(calls)
            else:
                busy += calls
    weighed = [(log.weight_of(calls), calls) for calls in (busy, *apart)]
    weighed.sort(key=lambda each: (each[0] >= small, -each[0]))
    homes = [0] * len(starts)
    for number, (_, calls) in enumerate(weighed):
        for call in calls:
            homes[starts[call]] = number
    in_bundles = sorted(log.in_time, key=starts.__getitem__)
    return grouped(in_bundles, lambda call: homes[starts[call]]).values()


def _pieces(
    log: Outline, calls: list[int], starts: Sequence[int], size: float
) -> Iterator[list[int]]:
    """About equal, and cut between bundles."""
    ends = array("Q", accumulate(map(log.weights.__getitem__, calls)))
    filled = ends[-1] / size  # partitions
    count = max(ceil(round(filled, 1)), min(int(filled * PIECES), len(calls) // FEWEST_CALLS))
    lasts = (calls[bisect_left(ends, ends[-1] * n / count)] for n in range(1, count))
    cuts = {bisect_right(calls, starts[last], key=starts.__getitem__) for last in lasts}
    return (calls[start:end] for start, end in pairwise(sorted({0, *cuts, len(calls)})))


def _in_order(
    log: Outline, pieces: Iterable[list[int]], starts: Sequence[int], period: float
) -> list[list[int]]:
    """By time. Within a period, those of one project follow one another."""
    elapsed = array("Q", accumulate(map(log.weights.__getitem__, log.in_time), initial=0))

    def moment(piece: list[int]) -> float:
        begun = elapsed[starts[piece[0]]]
        return begun - begun % period if log.projects[piece[0]] else begun

    return sorted(pieces, key=moment)


def _packed(
    log: Outline, pieces: Iterable[list[int]], starts: Sequence[int], size: float
) -> list[int]:
    """The partition of each bundle, by its start."""
    places, number, done, end = [0] * len(starts), 0, 0, size
    for piece in pieces:
        weight = log.weight_of(piece)
        if done and done + weight / 2 > end:
            number, end = number + 1, size * max(round(end / size) + 1, round(done / size) + 1)
        for call in piece:
            places[starts[call]] = number
        done += weight
    return places


def _gather_slivers(log: Outline, places: list[int], starts: Sequence[int], most: float) -> None:
    """The few calls that a prompt makes outside its busy hours join its fullest partition."""
    weights = array("Q", [0]) * len(starts)
    for start, weight in zip(starts, log.weights, strict=True):
        weights[start] += weight
    room: dict[int, float] = defaultdict(lambda: most)
    for calls in log.judged_together:
        shares = grouped(map(starts.__getitem__, calls), places.__getitem__).values()
        *others, fullest = sorted(shares, key=len)
        home, fewest = places[fullest[0]], min(FEWEST_CALLS, len(fullest) / 4)
        for sliver in (set(share) for share in others if len(share) < fewest):
            if (weight := sum(map(weights.__getitem__, sliver))) <= room[home]:
                room[home] -= weight
                for start in sliver:
                    places[start] = home
