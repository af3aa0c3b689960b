"""Puts each token that the cache could have served, and did not, down to one cause."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ctxaudit.analysis.cache.differences import Cause, Difference, Pair, marks_messages
from ctxaudit.analysis.cache.hosts import has_moved
from ctxaudit.analysis.cache.sources import CacheSources, seconds_between
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.survey import Survey
from ctxaudit.analysis.templates.template import Template
from ctxaudit.catalog import CacheTerms, Model
from ctxaudit.replay.caches import AutomaticCache
from ctxaudit.trace import ONE_HOUR, Call, Gap

# Rounding and counting error explain a shortfall of this size.
NOISE_TOKENS = 200
NOISE_SHARE = 0.03
# Where this share of calls has a cache key of its own, keys are made for each request.
ONE_OFF_KEYS = 0.8
# For this many seconds after it is first sent, a prefix may not be cached yet.
WRITE_DELAY = 2
# What prompts are judged by where the cache is unknown. It is never priced, nor shown as reads.
ASSUMED = CacheTerms("unknown", minimum=1024, lifetime=ONE_HOUR, settings={"cache_key": "tools"})


class Miss(NamedTuple):
    cause: Cause
    tokens: int
    before: Call  # the call that sent those tokens earlier
    difference: Difference
    template: Template  # of the text that both calls have
    cache: CacheTerms


class Reuse(NamedTuple):
    """What one call could have read, and where the rest went."""

    readable: int
    read: int
    misses: tuple[Miss, ...]
    is_warm: bool = True  # whether the call before was recent enough to be read
    since: float | None = None  # when the cache was first sent what was readable


def cache_of(model: Model) -> CacheTerms | None:
    return ASSUMED if model.may_cache else model.cache


def could_be_cached(survey: Survey) -> bool:
    """Whether the largest call reaches the minimum of any of the caches."""
    return any(survey.largest >= each.minimum for each in map(cache_of, survey.models) if each)


def reuse_of(call: Call, log: Log) -> Reuse | None:
    """None where there was nothing that the call is known to have been able to read."""
    has_cache = log.catalog.of(call).cache
    return log.derived(Reuses, call.prompt).by_call.get(call.number) if has_cache else None


def _assumed(model: Model, upstream: str) -> AutomaticCache:
    return AutomaticCache(replace(model, cache=ASSUMED))


def _has_expired(reuse: Reuse) -> bool:
    return any(miss.cause is Cause.EXPIRED for miss in reuse.misses)


class Reuses:
    """Of one prompt's calls. Get it from `Log.derived`, so that it is worked out once."""

    def __init__(self, log: Log, prompt: str) -> None:
        self._log = log
        calls = [call for call in log.prompts[prompt] if self._is_cacheable(call)]
        self.template = Template(calls)
        self.by_call = self._reuses(calls, self.template)

    def _is_cacheable(self, call: Call) -> bool:
        cache = cache_of(self._log.catalog.of(call))
        return cache is not None and call.input_tokens >= cache.minimum and not call.rejected

    def _reuses(self, calls: Sequence[Call], template: Template) -> dict[int, Reuse]:
        log, sources, found = self._log, CacheSources(template), dict[int, Reuse]()
        cacheable = {call.number for call in calls}
        keys = {call.options.cache_key for call in calls}
        one_off_keys = len(keys) >= max(3, ONE_OFF_KEYS * len(calls))
        for call in calls:
            model, previous = log.catalog.of(call), log.previous(call)
            cache = model.cache or ASSUMED
            read = log.replay.billed[call.number].read
            if not model.cache:
                assumed = log.shared(_assumed, model, call.upstream)
                read = max(read, assumed.serve(call, call.input_tokens).read)
            if previous and not (previous.number in cacheable or self._is_cacheable(previous)):
                previous = None
            source = sources.of(call, previous, cache.lifetime)
            for before in filter(None, (source, sources.lapsed)):
                pair = Pair(call, before, model, template.between(call, before))
                same_model = log.catalog.of(before).name == model.name
                difference = pair.difference(same_model=same_model, one_off_keys=one_off_keys)
                reuse = self._reuse(pair, difference, read, found.get(before.number))
                # Where tenants take turns, the latest call is another's, and hides an expiry.
                if reuse and (before is not sources.lapsed or _has_expired(reuse)):
                    found[call.number] = reuse
                    if reuse.misses:
                        break
        return found

    def _reuse(
        self, pair: Pair, difference: Difference, read: int, earlier: Reuse | None
    ) -> Reuse | None:
        """`earlier` is the cache source's own."""
        call, before, cause = pair.call, pair.before, difference.cause
        cache, gap = pair.model.cache or ASSUMED, seconds_between(before, call)
        readable = min(difference.readable, before.input_tokens, call.input_tokens) - cache.holdback
        if readable < cache.minimum:
            return None
        noise = max(NOISE_TOKENS, cache.step, NOISE_SHARE * readable)
        was_held = earlier and earlier.is_warm and earlier.readable >= readable - noise
        since = earlier.since if earlier and was_held else before.time
        if readable - read <= noise:
            return Reuse(readable, min(read, readable), (), True, since)
        is_warm = gap <= (before.lifetime or cache.lifetime)
        is_gone = gap > cache.longest_lifetime(call.api)
        if is_gone and cause is not Cause.PREFIX:
            cause = None  # the cache was gone, whatever else changed
        lost: dict[Cause, int] = {}
        intact = readable if cause is None else min(difference.intact, readable)
        is_off = cache.needs_markers and not (before.is_marked or Gap.MARKERS in before.gaps)
        if (cause is None or is_off) and intact >= max(cache.minimum, read):
            # Had nothing changed, this much would have been missed all the same.
            why = Cause.COLD if is_gone else self._why_unread(pair, cache, read, since)
            lost[why] = intact - read
        if cause:
            lost[cause] = readable - read - sum(lost.values())
        misses = (Miss(why, n, before, difference, pair.template, cache) for why, n in lost.items())
        return Reuse(readable, read, tuple(m for m in misses if m.tokens > noise), is_warm, since)

    def _why_unread(self, pair: Pair, cache: CacheTerms, read: int, since: float | None) -> Cause:
        """For a prefix that is the same in both calls."""
        call, before = pair.call, pair.before
        waited = inf if call.time is None or since is None or pair.continues else call.time - since
        shows_markers = pair.model.takes_markers and Gap.MARKERS not in call.gaps
        if waited < call.latency:
            return Cause.COLD  # no marker would have helped
        if shows_markers and pair.needs_markers and not (call.is_marked and before.is_marked):
            return Cause.NO_MARKER
        if seconds_between(before, call) > (before.lifetime or cache.lifetime):
            return Cause.EXPIRED
        if pair.continues and has_moved(before, call, self._log.catalog):
            return Cause.HOST
        if waited <= WRITE_DELAY or (waited < inf and call.time == before.time):
            return Cause.COLD  # sent before the other was cached
        simulated = self._log.replay.simulated[call.number].read
        if not shows_markers or simulated > read + NOISE_TOKENS:
            return Cause.UNEXPLAINED
        in_messages = read >= 0.9 * call.prefix_size(call.tools.tokens + call.system.tokens)
        is_unmarked = in_messages and not (marks_messages(call) and marks_messages(before))
        return Cause.NO_MARKER if is_unmarked or not call.is_marked else Cause.MISPLACED_MARKER
