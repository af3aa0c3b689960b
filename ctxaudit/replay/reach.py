"""How far a change reaches: only through a cache, and only until that cache has forgotten it."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from operator import attrgetter

from ctxaudit.catalog import Catalog
from ctxaudit.replay.caches.prefix import SECTIONS
from ctxaudit.replay.simulate import cache_name
from ctxaudit.trace import Call, grouped


def reached(logged: Sequence[Call], changed: Sequence[Call], catalog: Catalog) -> set[int]:
    """The numbers of the calls whose tokens may differ between the two lists.

    Each cache's calls divide at the lulls that no entry outlasts. Those between two lulls meet an
    empty cache and leave one, so they need no replay unless one of them differs.
    """
    old = {call.number: call for call in logged}
    new = [call for call in changed if (was := old.get(call.number)) is not call and was != call]
    same = {call.number for call in changed} - {call.number for call in new}
    differing = grouped([*new, *(call for call in logged if call.number not in same)], cache_name)
    numbers = old.keys() - same
    for name, others in grouped((c for c in logged if c.number in same), cache_name).items():
        if name in differing:
            starts = _cold_starts([*others, *differing[name]], catalog)
            touched = {bisect(starts, call.time or 0) for call in differing[name]}
            numbers.update(c.number for c in others if bisect(starts, c.time or 0) in touched)
    return numbers


def _cold_starts(calls: Sequence[Call], catalog: Catalog) -> list[float]:
    """The times at which these calls to one cache are sure to find it empty."""
    times = sorted(call.time for call in calls if call.time is not None)
    memory = _longest_memory(calls, catalog) if len(times) == len(calls) else inf
    return [later for earlier, later in pairwise(times) if later - earlier > memory]


def _longest_memory(calls: Sequence[Call], catalog: Catalog) -> float:
    terms = catalog.of(calls[0]).cache
    if terms is None:
        return 0
    if terms.matching == "requests":
        return inf  # which prefixes are whole units is never forgotten
    chains = {chain for section in SECTIONS for chain in map(attrgetter(section), calls)}
    asked = {link.block.marker for chain in chains if chain.is_marked for link in chain.markers()}
    for options in set(map(attrgetter("options"), calls)):
        asked |= {options.cache_lifetime, options.auto_marker}
    return max([terms.lifetime, *filter(None, asked)])
