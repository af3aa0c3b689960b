"""How long cache entries last."""

import functools
from collections.abc import Callable, Sequence
from itertools import pairwise

from ctxaudit.catalog import CacheTerms
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Call, Chain

# A write costs a quarter more than plain input, so it pays once about this share is read again.
REUSE_THAT_PAYS = 0.25
# The longer lifetime doubles the price of a write.
LONG_REUSE_THAT_PAYS = 0.5


def set_lifetime(
    calls: Sequence[Call], editor: Editor, long: bool, messages: bool = True
) -> list[Call]:
    """Ask for the longer, or the shorter, cache lifetime.

    Without `messages`, only the markers on the tools and the system prompt change.
    """

    @functools.cache
    def retimer(lifetime: int) -> Callable[[Chain], Chain]:
        return editor.rewriter(lambda k: [editor.marked(k.block, k.block.marker and lifetime)])

    def retimed(call: Call) -> Call:
        cache = editor.catalog.of(call).cache
        if cache is None or cache.longest_lifetime(call.api) == cache.lifetime:
            return call
        lifetime = cache.longest_lifetime(call.api) if long else cache.lifetime
        if not cache.needs_markers:
            asked = call.options._replace(cache_lifetime=lifetime if long else None)
            return call._replace(options=asked)
        editor.note("on_markers")
        retime = retimer(lifetime)
        head = call._replace(tools=retime(call.tools), system=retime(call.system))
        options = call.options._replace(auto_marker=call.options.auto_marker and lifetime)
        return head._replace(messages=retime(call.messages), options=options) if messages else head

    return [retimed(call) for call in calls]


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
