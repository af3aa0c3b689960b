"""Which calls of other partitions each one replays with its own, and does not count."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from heapq import nlargest
from itertools import product
from math import inf

from ctxaudit.assembly.families import TEXTS_COMPARED
from ctxaudit.division.outline import Outline
from ctxaudit.trace import FIVE_MINUTES, grouped


def overlap(log: Outline, own: Sequence[int]) -> set[int]:
    """The strands that may have left in a cache what these calls are simulated to read."""
    strands, time = set[int](), log.times.__getitem__
    simulated = sorted(filter(log.simulated.__getitem__, own), key=time)
    for opening, calls in grouped(simulated, log.openings.__getitem__).items():
        cached, memory = log.caches.get(opening, ([], 0))
        end = 0
        for call in calls:
            start = bisect_left(cached, time(call) - memory, end, key=time)
            end = bisect_right(cached, time(call), start, key=time)
            strands.update(map(log.strands.__getitem__, cached[start:end]))
    return set(log.calls_of(strands)).difference(own)


def forerunners(log: Outline, partitions: Sequence[Sequence[int]]) -> list[set[int]]:
    """Where a partition has a lull and the log has none, the call that kept the cache warm.

    A remedy can make all the calls of a prompt share a cache, so it need not begin alike. A coding
    agent's sessions keep their own caches warm. The forerunner's partition gets the later call in
    turn, which shows that a write was worth paying for.
    """
    found = [set[int]() for _ in partitions]
    cached = [call for call in log.in_time if log.lifetimes[call] and not log.projects[call]]
    places = {call: n for n, own in enumerate(partitions if cached else ()) for call in own}
    routes = grouped(cached, log.routes.__getitem__).values()
    for route, keys in product(routes, (log.prompts, log.openings, log.heads, log.documents)):
        for calls in grouped(route, keys.__getitem__).values():
            before, latest = calls[0], dict[int, float]()
            for call in calls:
                place, time = places[call], log.times[call]
                if time - latest.get(place, -inf) > FIVE_MINUTES:
                    found[place].add(before)
                    if time - log.times[before] <= log.lifetimes[before]:
                        found[places[before]].add(call)
                before, latest[place] = call, time
    return found


def landmarks(log: Outline, partitions: Sequence[Sequence[int]]) -> Iterator[set[int]]:
    """A prompt takes its id from its first versions, and its span from its ends. One call of
    a tool shows that the prompt needs it.

    A call that was answered beyond its model's window shows, for every prompt, that it is larger.
    """
    busiest = nlargest(TEXTS_COMPARED, log.by_opening.values(), len)
    founders = {calls[0] for calls in busiest}  # a prompt's versions may open in many ways
    of_prompt = cache(partial(_landmarks, log))
    for own in partitions:
        counts = Counter(map(log.prompts.__getitem__, own))
        cut = (prompt for prompt, count in counts.items() if count < len(log.by_prompt[prompt]))
        yield founders.union(log.oversized, *map(of_prompt, cut))


def _landmarks(log: Outline, prompt: str) -> list[int]:
    calls, versions = log.by_prompt[prompt], dict[int, int]()
    for call in calls:
        if len(versions) < TEXTS_COMPARED:
            versions.setdefault(log.heads[call], call)
    return [*versions.values(), *calls[:TEXTS_COMPARED], calls[-1], *log.callers[prompt].values()]
