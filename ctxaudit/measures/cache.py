"""How well the prompt cache is used."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ctxaudit.analysis.cache import breaks, markers
from ctxaudit.analysis.cache.differences import Cause
from ctxaudit.analysis.cache.lifetimes import lifetime_that_pays
from ctxaudit.analysis.cache.logged_reads import ReadFacts, flat_reads
from ctxaudit.analysis.cache.misses import ASSUMED, Miss, Reuse, Reuses, cache_of, could_be_cached
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import NotShown, needed
from ctxaudit.catalog import Model
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Gap, Span

# Only the hits that a report can show are traced to their exact place.
EXPLAINED = 5
# What loses any cache, and so is judged on unknown models too.
_IN_THE_TEXT = Cause.PREFIX, Cause.TOOLS, Cause.HISTORY
_NO_CACHE = "a model with a known prompt cache"


class LongWriteFacts(HitFacts):
    asked: bool  # whether the log shows the request asking for it


class InstructionFacts(HitFacts):
    hides_prefix: bool  # whether a changing span comes before fixed text in them


class CacheMeasures(MeasureGroup):
    """The prompt cache. Each token that could have been read, and was not, has one cause."""

    @cached_property
    def _judged(self) -> Sequence[Call]:
        return needed(self._to_models(cache_of), _NO_CACHE)

    @cached_property
    def _cached(self) -> Sequence[Call]:
        return needed(self._to_models(lambda model: model.cache), _NO_CACHE)

    @cached_property
    def _logged(self) -> list[Call]:
        calls = [call for call in self._cached if call.usage and call.usage.read is not None]
        return needed(calls, "logged cache reads")

    @property
    def _prompt(self) -> Reuses:
        return self._log.derived(Reuses, self._judged[0].prompt)

    @cached_property
    def _reuses(self) -> list[tuple[Call, Reuse]]:
        reuses = self._prompt.by_call if could_be_cached(self._survey) else {}
        return [(c, reuses[c.number]) for c in self._judged if c.number in reuses] if reuses else []

    @cached_property
    def _misses(self) -> list[tuple[Call, Miss]]:
        return [(call, miss) for call, reuse in self._reuses for miss in reuse.misses]

    @cached_property
    def _always_hidden(self) -> frozenset[Gap]:
        return frozenset.intersection(*{call.gaps for call in self._judged})

    def _require(self, gap: Gap | None) -> None:
        if gap and gap in self._always_hidden:
            raise NotShown(gap.value)

    def _missed(self, cause: Cause, hidden_by: Gap | None = None) -> Hits:
        self._require(hidden_by)
        if cause not in _IN_THE_TEXT and self.assumed:
            reads = (call.usage and call.usage.read for call in self._judged)
            needed(cause is Cause.HOST and any(reads), _NO_CACHE)
        found = [(call, miss) for call, miss in self._misses if miss.cause is cause]
        if cause not in (*_IN_THE_TEXT, Cause.HOST):
            found = [(call, miss) for call, miss in found if miss.cache is not ASSUMED]
        found.sort(key=lambda each: -each[1].tokens)
        hits = [
            breaks.EXPLAIN[cause](c, m)._replace(partner=m.before) for c, m in found[:EXPLAINED]
        ]
        hits += [Hit(call, miss.tokens, partner=miss.before) for call, miss in found[EXPLAINED:]]
        return self._hits(hits, among=len(self._reuses))

    @cached_property
    def _leading_model(self) -> Model:
        """The commonest that is known to have a cache: a fallback may serve the first call."""
        calls = self._to_models(lambda model: model.cache) or self._judged
        calls = calls if len(self._survey.models) > 1 else calls[:1]
        return Counter(map(self._model, calls)).most_common(1)[0][0]

    @cached_property
    def assumed(self) -> bool:
        """Whether its cache is unknown, and only taken to hold prefixes of 1,024 tokens."""
        return self._leading_model.cache is None

    @cached_property
    def family(self) -> str:
        """The cache [family](models.md#caches) of the commonest model, or unknown."""
        return self._leading_model.cache_family or "unknown"

    @cached_property
    def takes_markers(self) -> bool:
        """Whether a request can say where its cached prefix ends."""
        return self._leading_model.takes_markers

    @cached_property
    def needs_markers(self) -> bool:
        """Whether only what is marked is cached. Then each marker has its own lifetime."""
        return self._leading_model.needs_markers

    @cached_property
    def routes_by_key(self) -> bool:
        """Whether a steady cache key helps calls to reach the same machine."""
        return (self._leading_model.cache or ASSUMED).routes_by_key

    @cached_property
    def minimum(self) -> int:
        """The fewest tokens that the commonest model caches."""
        return (self._leading_model.cache or ASSUMED).minimum

    @cached_property
    def needs_long_lifetime(self) -> bool:
        """Whether calls are so far apart that a marker pays only with the longer lifetime."""
        cache = self._leading_model.cache
        return (lifetime_that_pays(self._judged, cache) or 0) > cache.lifetime if cache else False

    @cached_property
    def readable_tokens(self) -> int:
        """Tokens that an earlier call had sent, and so could have been read from the cache."""
        return sum(reuse.readable for _, reuse in self._reuses)

    @cached_property
    def read_share(self) -> float:
        """Cache reads, as a share of what could have been read."""
        needed(not self.assumed, _NO_CACHE)
        readable = needed(self.readable_tokens, "calls that share a cacheable prefix")
        return sum(reuse.read for _, reuse in self._reuses) / readable

    @cached_property
    def changed_prefix(self) -> Hits[breaks.PrefixFacts]:
        """Misses behind a span that changes."""
        return self._missed(Cause.PREFIX, Gap.SYSTEM)

    @cached_property
    def volatile_spans(self) -> Hits[breaks.PrefixFacts]:
        """A clock or an id ahead of cacheable text, in a prompt's only call, or in calls too
        close together for the clock to tick.
        """
        self._require(Gap.SYSTEM)
        if not could_be_cached(self._survey):
            return self._hits(())
        return self._hits(breaks.foreseen(self._judged[0], self._prompt.template, self._log))

    @cached_property
    def changed_tools(self) -> Hits[breaks.ToolChangeFacts]:
        """Misses from the tool list."""
        return self._missed(Cause.TOOLS, Gap.TOOLS)

    @cached_property
    def changed_history(self) -> Hits[breaks.HistoryChangeFacts]:
        """Misses from edited history."""
        return self._missed(Cause.HISTORY, Gap.PROMPT)

    @cached_property
    def changed_settings(self) -> Hits[breaks.SettingFacts]:
        """Misses from a change of model or option."""
        return self._missed(Cause.SETTING, Gap.PROMPT)

    @cached_property
    def changed_hosts(self) -> Hits[breaks.HostFacts]:
        """Misses from a conversation's move to another provider, region or deployment."""
        return self._missed(Cause.HOST)

    @cached_property
    def unmarked(self) -> Hits[breaks.UnmarkedFacts]:
        """Misses for want of a marker."""
        return self._missed(Cause.NO_MARKER, Gap.MARKERS)

    @cached_property
    def badly_marked(self) -> Hits[markers.MarkerFacts]:
        """Misses in spite of markers."""
        return self._missed(Cause.MISPLACED_MARKER, Gap.MARKERS)

    @cached_property
    def expired(self) -> Hits[breaks.ExpiryFacts]:
        """Misses that the longer lifetime would have avoided."""
        needed(any(call.time is not None for call in self._cached), "timestamps")
        return self._missed(Cause.EXPIRED)

    @cached_property
    def long_writes(self) -> Hits[LongWriteFacts]:
        """Calls with a timestamp that pay to write with the longer lifetime."""
        billed = self._log.replay.billed
        timed = [call for call in self._cached if call.time is not None]
        hopeless = *_IN_THE_TEXT, Cause.COLD
        broken = (any(m.cause in hopeless for m in reuse.misses) for _, reuse in self._reuses)
        if 2 * sum(broken) > len(self._reuses):
            return Hits()  # no lifetime would help, so there is no telling
        return self._hits(
            Hit(call, size, facts=LongWriteFacts(Gap.MARKERS not in call.gaps))
            for call in timed
            if (size := billed[call.number].long_write)
        )

    @cached_property
    def seconds(self) -> float:
        """From the first call to the last."""
        times = needed([call.time for call in self._calls if call.time is not None], "timestamps")
        return times[-1] - times[0]

    @cached_property
    def excess_markers(self) -> Hits[markers.MarkerFacts]:
        """Calls whose markers the API rejects: too many, or a longer lifetime after a shorter."""
        self._require(Gap.MARKERS)
        return self._hits(markers.excess(self._marked_only, self._log))

    @cached_property
    def short_markers(self) -> Hits[markers.MarkerFacts]:
        """Calls that resend a marked prefix too short to be cached."""
        self._require(Gap.MARKERS)
        return self._hits(markers.short(self._marked_only, self._log))

    @cached_property
    def _marked_only(self) -> Sequence[Call]:
        needed(self._cached, _NO_CACHE)
        return self._to_models(lambda model: model.needs_markers)

    def unread_writes(self, min_tokens: int) -> Hits[markers.UnreadFacts]:
        """Paid writes of that size that no later call reads, a conversation's last aside."""
        self._require(Gap.PROMPT)
        hits = markers.unread(self._cached, self._log)
        return self._hits(hit for hit in hits if hit.tokens >= min_tokens)

    @cached_property
    def instructions(self) -> Hits[InstructionFacts]:
        """Calls that send `instructions` to a model that never caches them."""
        self._require(Gap.SYSTEM)
        calls = (c for c in self._cached if c.options.instructions and c.system)
        links = ((c, c.system.cut(1)) for c in calls if not self._model(c).caches_instructions)
        hits = []
        for call, link in links:
            facts = InstructionFacts(bool(self._prompt.template.system(call).fillings))
            hits.append(Hit(call, link.tokens, (Place(call, "system", link, Span(0, 60)),), facts))
        return self._hits(hits)

    def low_reads(self, share: float) -> Hits[ReadFacts]:
        """Calls, not long after another, whose logged read is under that share of what could be."""
        # Images and server tools are cached too unevenly to judge by.
        plain = (c for c in self._logged if not (c.messages.tally.media or c.tools.tally.unseen))
        logged = {call.number for call in plain} if self._reuses else set()
        warm = [
            (call, reuse)
            for call, reuse in self._reuses
            if call.number in logged
            and reuse.is_warm
            and not any(miss.cause in (Cause.COLD, Cause.EXPIRED) for miss in reuse.misses)
        ]
        hits = (
            Hit(call, readable - read, facts=ReadFacts(read, readable))
            for call, (readable, read, misses, *_) in warm
            if misses and read < share * readable
        )
        return self._hits(hits, among=len(warm))

    def flat_reads(self, min_calls: int) -> Hits[ReadFacts]:
        """Runs of that many calls whose logged read stays the same while their input grows.
        Needs usage only.
        """
        calls = [c for c in self._logged if Gap.PROMPT in c.gaps or c.previous is not None]
        hits = flat_reads(calls, min_calls, self._log)
        return self._hits((hit for hit in hits if hit.tokens >= self.minimum), among=len(calls))
