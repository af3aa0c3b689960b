"""Which calls each partition judges and counts.

A rule judges shares of a prompt's calls, and a remedy's worth depends on how closely they follow
one another. So a prompt stays whole if it is small, and is otherwise cut by time into large pieces.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import ceil

from ctxaudit.division.outline import Outline
from ctxaudit.division.strands import Unions
from ctxaudit.trace import grouped

# A partition holds up to this many pieces, and gathers them from as many partitions' worth of time.
# From more, it would have to open every batch.
PIECES = 8
FEWEST_CALLS = 500  # in a piece, unless they outweigh a partition


def cut(log: Outline, most: int) -> Iterator[list[int]]:
    """Into an even number of about equal partitions, or into one."""
    total = sum(log.weights)
    size = total / (1 if total <= most else 2 * ceil(total / most / 2))
    own: list[int] = []
    done, end = 0, size
    for piece in _in_order(log, size):
        weight = log.weight_of(piece)
        if own and done + weight / 2 > end:
            yield own
            own, end = [], size * max(round(end / size) + 1, round(done / size) + 1)
        own += piece
        done += weight
    yield own


def _in_order(log: Outline, size: float) -> list[list[int]]:
    """The pieces: first those that are whole, then the others by period, prompt and time."""
    starts = _bundles(log, size / 2)
    elapsed = array("Q", accumulate(map(log.weights.__getitem__, log.in_time), initial=0))
    placed = []
    for calls in _groups(log, starts, size / PIECES):
        pieces = list(_pieces(log, calls, starts, size))
        for piece in pieces:
            period = elapsed[starts[piece[0]]] // (PIECES * size) if pieces[1:] else -1
            placed.append((period, piece))
    return [piece for _, piece in sorted(placed, key=lambda each: each[0])]


def _bundles(log: Outline, most: float) -> Sequence[int]:
    """For each call, where in time the first call comes of those that it must stay with.

    They are its strand and, up to that weight, the other strands of any small prompt in it.
    """
    bundles = Unions(len(log.strands))
    weights: dict[int, int] = {}  # of those that have been joined
    for calls in sorted([*log.by_prompt.values(), *log.templates], key=log.weight_of):
        if log.weight_of(calls) <= most:
            joined = {bundles.of(log.strands[call]) for call in calls}
            weight = sum(weights.get(one) or log.weight_of(log.calls_of([one])) for one in joined)
            if weight <= most:
                weights[first := min(joined)] = weight
                for other in joined:
                    bundles.join(first, other)
    owners = list(map(bundles.of, log.strands)) if weights else log.strands
    firsts = array("I", [0]) * len(owners)
    for position in reversed(range(len(owners))):
        firsts[owners[log.in_time[position]]] = position
    return array("I", map(firsts.__getitem__, owners))


def _groups(log: Outline, starts: Sequence[int], small: float) -> Iterator[list[int]]:
    """The calls of each prompt, or of each project of a coding agent, bundle after bundle.

    A bundle with several goes with the lightest that is not small: the others can spare it.
    """
    projects = (grouped(calls, log.projects.__getitem__) for calls in log.by_prompt.values())
    weighed = [(log.weight_of(calls), calls) for own in projects for calls in own.values()]
    weighed.sort(key=lambda each: (each[0] >= small, -each[0]))
    homes = [0] * len(starts)
    for number, (_, calls) in enumerate(weighed):
        for call in calls:
            homes[starts[call]] = number
    in_bundles = sorted(log.in_time, key=starts.__getitem__)
    yield from grouped(in_bundles, lambda call: homes[starts[call]]).values()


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
