"""The indexes of a whole log as one. A call goes by its position in the log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from math import inf
from operator import itemgetter
from typing import Any

from ctxaudit.assembly.edges import MIN_FILLINGS
from ctxaudit.division.index import INHERITED, Index, keys_in
from ctxaudit.division.prompt_ids import KnownPrompts
from ctxaudit.division.strands import Strands
from ctxaudit.trace import grouped

# One lifetime shows what the cache holds, and the one before it how that came to be there.
LIFETIMES_REPLAYED = 2
WITNESSES = 3


class Outline:
    """Its lists have a row for each call, and are explained in `Index`."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        def column(name: str) -> list[Any]:
            return list(chain.from_iterable(getattr(index, name) for index in indexes))

        self.times, self.weights = column("times"), column("weights")
        self.openings, self.heads, self.routes = map(column, ("openings", "heads", "routes"))
        self.documents = column("documents")
        self.lifetimes, self.simulated = column("lifetimes"), column("simulated")
        self.prompts, self.projects = list(_prompts(indexes)), column("projects")
        self.in_time = sorted(range(len(self.times)), key=self.times.__getitem__)
        strands = Strands(indexes)
        self._inherit(strands)
        self.by_prompt = grouped(self.in_time, self.prompts.__getitem__)
        self.judged_together = _split(self.by_prompt.values(), column("chosen"))
        self.by_opening = grouped(self.in_time, self.openings.__getitem__)
        self.templates = _templates(indexes)  # the calls of each
        self.oversized = _oversized(indexes)
        self.callers: dict[str, dict[int, int]] = defaultdict(dict)  # by prompt and tool, one call
        for call, tool in keys_in(indexes, "callers"):
            self.callers[self.prompts[call]].setdefault(tool, call)
        # For each opening with a simulated bill: its cached calls, and how long they matter
        self.caches = dict(self._caches(strands, column("habits")))
        self.strands = list(map(strands.of, range(len(self.times))))
        # Most strands may be one call, and those take no list.
        longer = {strand for call, strand in enumerate(self.strands) if call != strand}
        calls_of_longer = (call for call, strand in enumerate(self.strands) if strand in longer)
        self._members = grouped(calls_of_longer, self.strands.__getitem__)

    def calls_of(self, strands: Iterable[int]) -> Iterator[int]:
        return (call for strand in strands for call in self._members.get(strand, (strand,)))

    def weight_of(self, calls: Iterable[int]) -> int:
        weight: int = sum(map(self.weights.__getitem__, calls))
        return weight

    def _inherit(self, strands: Strands) -> None:
        """A call whose start the server holds begins as the one before it did."""
        latest: dict[int, int] = {}
        for call in self.in_time if INHERITED in self.openings else ():
            before = latest.get(strand := strands.of(call), call)
            if self.openings[call] == INHERITED:
                for column in self.openings, self.heads, self.prompts:
                    column[call] = column[before]
            latest[strand] = call

    def _caches(
        self, strands: Strands, habits: Sequence[int]
    ) -> Iterator[tuple[int, tuple[list[int], float]]]:
        """The calls to a cache that time does not clear are joined instead."""
        for opening, calls in self.by_opening.items():
            if len(calls) > 1 and any(map(self.simulated.__getitem__, calls)):
                cached = [call for call in calls if self.lifetimes[call]]
                lifetime = max(map(self.lifetimes.__getitem__, cached))
                # A call can renew, for ever, an entry that it would not have written itself.
                is_mixed = len(set(map(habits.__getitem__, cached))) > 1
                if is_mixed or inf in (lifetime, self.times[cached[-1]]):
                    for one, other in pairwise(cached):
                        strands.join(one, other)
                else:
                    yield opening, (cached, LIFETIMES_REPLAYED * lifetime)


def _split(prompts: Iterable[list[int]], chosen: Sequence[bool]) -> list[list[int]]:
    """The calls of each that are chosen, and its others."""
    if all(chosen):
        return list(prompts)
    return [own for calls in prompts for own in grouped(calls, chosen.__getitem__).values()]


def _oversized(indexes: Sequence[Index]) -> list[int]:
    """For each window that some calls were too large for, the first few of them."""
    found = grouped(keys_in(indexes, "oversized"), itemgetter(1)).values()
    return [call for same in found for call, _ in same[:WITNESSES]]


def _templates(indexes: Sequence[Index]) -> list[list[int]]:
    uses = Counter(chain.from_iterable(index.templates.keys for index in indexes))
    found = (each for each in keys_in(indexes, "templates") if uses[each[1]] >= MIN_FILLINGS)
    return [[call for call, _ in same] for same in grouped(found, itemgetter(1)).values()]


def _prompts(indexes: Sequence[Index]) -> Iterator[str]:
    known = KnownPrompts()
    for index in indexes:
        yield from map(known.add(index.sketches).__getitem__, index.prompts)
