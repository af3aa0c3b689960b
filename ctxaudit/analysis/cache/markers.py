"""Markers that the API rejects or ignores, and writes that earn nothing."""

from collections.abc import Iterator, Sequence

from ctxaudit.analysis.cache.differences import marks_messages
from ctxaudit.analysis.hits import Hit, HitFacts, Place
from ctxaudit.analysis.log import Log
from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import SECTIONS
from ctxaudit.trace import Call, Chain, Gap

# An estimated size must be this far under the cache's minimum to be called short of it.
SURELY_UNDER = 0.9


class MarkerFacts(HitFacts):
    fault: str  # changing, stuck, early, look-back, excess, order or short
    markers: int | None = None  # how many, where they are too many


class UnreadFacts(HitFacts):
    automatic: bool  # whether a top-level cache_control made the write


def last_marker(call: Call) -> tuple[str, Chain] | None:
    if call.options.auto_marker and call.messages:
        return "messages", call.messages
    marked = ((s, getattr(call, s).markers()) for s in reversed(SECTIONS))
    return next(((section, links[-1]) for section, links in marked if links), None)


def cached_history(call: Call, model: Model) -> int:
    """Tokens of the messages that the call before this one sent and cached."""
    is_cached = marks_messages(call) or not (model.needs_markers or call.options.explicit_cache)
    return call.messages.answered.tokens if is_cached else 0


def _at_last_marker(call: Call, note: str) -> tuple[Place, ...]:
    marker = None if Gap.MARKERS in call.gaps else last_marker(call)
    return (Place(call, *marker, note=note),) if marker else ()


def excess(calls: Sequence[Call], log: Log) -> Iterator[Hit]:
    for call in calls:
        count = sum(len(chain.markers()) for chain in call.chains)
        count += bool(call.options.auto_marker and call.messages and not call.messages.block.marker)
        was_served = call.reply is not None and not call.rejected and call.usage is not None
        cache = log.catalog.of(call).cache
        if cache and count > cache.max_markers and not was_served:
            places = _at_last_marker(call, "one too many")
            yield Hit(call, 0, places, MarkerFacts("excess", count))
        elif cache and cache.long_lifetime and not was_served and _is_out_of_order(call):
            yield Hit(call, 0, _at_last_marker(call, "the last marker"), MarkerFacts("order"))


def _is_out_of_order(call: Call) -> bool:
    lifetimes = [link.block.marker or 0 for chain in call.chains for link in chain.markers()]
    lifetimes.append(call.options.auto_marker or 0)
    return Gap.MARKERS not in call.gaps and lifetimes != sorted(lifetimes, reverse=True)


def short(calls: Sequence[Call], log: Log) -> Iterator[Hit]:
    sent: set[tuple[int, ...]] = set()
    for call in calls:
        billed, cache = log.replay.billed[call.number], log.catalog.of(call).cache
        marker = None if billed.cached or call.rejected else last_marker(call)
        if marker and cache:
            section, link = marker
            chains = [*(call.tools, call.system)[: SECTIONS.index(section)], link]
            size = call.scaled(call.counted.head + sum(c.tokens for c in chains))
            prefix = tuple(chain.digest for chain in chains)
            if size < SURELY_UNDER * cache.minimum and prefix in sent:
                yield Hit(
                    call, size, _at_last_marker(call, "the last marker"), MarkerFacts("short")
                )
            sent.add(prefix)


def unread(calls: Sequence[Call], log: Log) -> Iterator[Hit]:
    billed, simulated = log.replay.billed, log.replay.simulated
    writers = [call for call in calls if billed[call.number].write]
    if not writers:
        return
    reread = log.derived(_reread)
    continued = {call.previous for call in log.prompts[calls[0].prompt]}
    for call in writers:
        if call.previous is None or call.number in continued:
            tokens = simulated[call.number]
            wasted = tokens.cached - max(tokens.read, reread.get(call.number, 0))
            wasted = min(wasted, billed[call.number].write)
            automatic = bool(call.options.auto_marker) and Gap.MARKERS not in call.gaps
            places = _at_last_marker(call, "written up to here")
            yield Hit(call, wasted, places, UnreadFacts(automatic))


def _reread(log: Log) -> dict[int, int]:
    """For each call, the most that a later one read of what it wrote."""
    reread: dict[int, int] = {}
    for tokens in log.replay.simulated:
        if tokens.source >= 0:
            reread[tokens.source] = max(reread.get(tokens.source, 0), tokens.read)
    return reread
