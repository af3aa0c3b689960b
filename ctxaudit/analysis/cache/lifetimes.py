"""Which cache lifetime pays for its writes."""

from collections.abc import Sequence
from itertools import pairwise

from ctxaudit.catalog import CacheTerms
from ctxaudit.trace import Call

# A write costs a quarter more than plain input, so it pays once about this share is read again.
REUSE_THAT_PAYS = 0.25
# The longer lifetime doubles the price of a write.
LONG_REUSE_THAT_PAYS = 0.5


def lifetime_that_pays(calls: Sequence[Call], cache: CacheTerms) -> int | None:
    """For a marker: the shortest that enough calls fall inside, if any."""
    times = [call.time for call in calls if call.time is not None]
    gaps = [later - earlier for earlier, later in pairwise(times)]

    def reuse(lifetime: int) -> float:
        return sum(gap <= lifetime for gap in gaps) / len(gaps) if gaps else 1.0

    if not cache.needs_markers:  # there the request has a lifetime, and its markers none
        asked = calls[0].options.cache_lifetime or cache.lifetime
        return cache.lifetime if reuse(asked) >= REUSE_THAT_PAYS else None
    if reuse(cache.lifetime) >= REUSE_THAT_PAYS:
        return cache.lifetime
    long = cache.longest_lifetime(calls[0].api)
    return long if reuse(long) > LONG_REUSE_THAT_PAYS else None
