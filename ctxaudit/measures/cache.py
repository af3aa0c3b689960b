"""How well the prompt cache is used."""

from functools import cached_property

from ctxaudit.analysis.cache import markers
from ctxaudit.analysis.cache.breaks import EXPLAIN, kind_of_filling
from ctxaudit.analysis.cache.differences import Cause
from ctxaudit.analysis.cache.logged_reads import flat_reads
from ctxaudit.analysis.cache.misses import ASSUMED, Reuse, Reuses, cache_of
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.changes.cache.lifetimes import lifetime_that_pays
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Gap, Span

# Only the hits that a report can show are traced to their exact place.
EXPLAINED = 5
# What loses any cache, and so is judged on unknown models too.
_IN_THE_TEXT = Cause.PREFIX, Cause.TOOLS, Cause.HISTORY
_NO_CACHE = "a model with a known prompt cache"


class Cache(MeasureGroup):
    """The prompt cache. Each token that could have been read, and was not, has one cause."""

    @cached_property
    def _judged(self) -> list[Call]:
        calls = [call for call in self._calls if cache_of(self._model(call))]
        if not calls:
            raise NotShown(_NO_CACHE)
        return calls

    @cached_property
    def _cached(self) -> list[Call]:
        calls = [call for call in self._calls if self._model(call).cache]
        if not calls:
            raise NotShown(_NO_CACHE)
        return calls

    @cached_property
    def _reuses(self) -> list[tuple[Call, Reuse]]:
        reuses = self._log.derived(Reuses).of(self._judged[0].prompt)
        return [(c, reuses[c.number]) for c in self._judged if c.number in reuses] if reuses else []

    def _require(self, gap: Gap) -> None:
        if all(gap in call.gaps for call in self._judged):
            raise NotShown(gap.value)

    def _missed(self, cause: Cause) -> Hits:
        if self.assumed and cause not in _IN_THE_TEXT:
            raise NotShown(_NO_CACHE)
        found = [
            (c, miss) for c, reuse in self._reuses for miss in reuse.misses if miss.cause is cause
        ]
        found.sort(key=lambda each: -each[1].tokens)
        hits = [
            EXPLAIN[cause](call, miss)._replace(partner=miss.before)
            for call, miss in found[:EXPLAINED]
        ]
        hits += [Hit(call, miss.tokens, partner=miss.before) for call, miss in found[EXPLAINED:]]
        return self._hits(hits, among=len(self._reuses))

    @cached_property
    def assumed(self) -> bool:
        """Whether the model is unknown, and so only taken to cache prefixes of 1,024 tokens."""
        return self._model(self._judged[0]).cache is None

    @cached_property
    def family(self) -> str:
        """How the model caches: claude, gpt-markers, gpt, gemini, deepseek, vllm or unknown."""
        return self._model(self._judged[0]).cache_family or "unknown"

    @cached_property
    def takes_markers(self) -> bool:
        """Whether a request can say where its cached prefix ends."""
        return self._model(self._judged[0]).takes_markers

    @cached_property
    def needs_markers(self) -> bool:
        """Whether only what is marked is cached. Then each marker has its own lifetime."""
        return self._model(self._judged[0]).needs_markers

    @cached_property
    def routes_by_key(self) -> bool:
        """Whether a steady cache key helps calls to reach the same machine."""
        return (self._model(self._judged[0]).cache or ASSUMED).routes_by_key

    @cached_property
    def minimum(self) -> int:
        """The fewest tokens that the model caches."""
        return (self._model(self._judged[0]).cache or ASSUMED).minimum

    @cached_property
    def needs_long_lifetime(self) -> bool:
        """Whether calls are so far apart that a marker pays only with the longer lifetime."""
        cache = self._model(self._judged[0]).cache
        return (lifetime_that_pays(self._judged, cache) or 0) > cache.lifetime if cache else False

    @cached_property
    def readable_tokens(self) -> int:
        """Tokens that an earlier call had sent, and so could have been read from the cache."""
        return sum(reuse.readable for _, reuse in self._reuses)

    @cached_property
    def read_share(self) -> float:
        """Cache reads, as a share of what could have been read."""
        if self.assumed:
            raise NotShown(_NO_CACHE)
        if not self.readable_tokens:
            raise NotShown("calls that share a cacheable prefix")
        return sum(reuse.read for _, reuse in self._reuses) / self.readable_tokens

    @cached_property
    def changed_prefix(self) -> Hits:
        """Misses behind a span that changes.

        Facts: `kind` of span, `section`, `in_history`, the tokens `stranded` behind it, and
        `instructs`: whether it gives the model orders, by a few English words.
        """
        self._require(Gap.SYSTEM)
        return self._missed(Cause.PREFIX)

    @cached_property
    def volatile_spans(self) -> Hits:
        """A clock or an id ahead of cacheable text, in a prompt's only call, or in calls too
        close together for the clock to tick. Facts as above.
        """
        self._require(Gap.SYSTEM)
        call = self._judged[0]
        template = self._log.derived(Reuses).template(call.prompt)
        if call.input_tokens < self.minimum or not template.is_snapshot:
            return self._hits([])
        system, turn, scale = template.system(call), template.turn(call), call.counted.scale
        history = markers.cached_history(call, self._model(call))
        section, shape = ("system", system) if system.is_filled else ("messages", turn)
        stranded = round((shape.fixed_tokens - shape.lead_tokens + history) * scale)
        fixed = call.tools.tokens + system.fixed_tokens + turn.fixed_tokens + history
        is_alone = len(self._log.prompts[call.prompt]) == 1
        if not (shape if is_alone else system).is_filled or fixed * scale < self.minimum:
            return self._hits([])
        run = shape.filled[0]
        place = Place(call, section, run.link, run.span, "looks different on every call")
        facts = {"kind": kind_of_filling(run), "section": section, "stranded": stranded}
        more = {"in_history": history > 0, "instructs": False}
        return self._hits([Hit(call, stranded, (place,), facts | more)])

    @cached_property
    def changed_tools(self) -> Hits:
        """Misses from the tool list. Facts: `change` is order, key order, set or definition;
        `hides_prefix`, whether the system prompt behind it changes too.
        """
        self._require(Gap.TOOLS)
        return self._missed(Cause.TOOLS)

    @cached_property
    def changed_history(self) -> Hits:
        """Misses from edited history. Fact: `change` is window, result, thinking, key order,
        last turn or edit.
        """
        self._require(Gap.PROMPT)
        return self._missed(Cause.HISTORY)

    @cached_property
    def changed_settings(self) -> Hits:
        """Misses from a change of model or option. Fact: the `setting`."""
        self._require(Gap.PROMPT)
        return self._missed(Cause.SETTING)

    @cached_property
    def unmarked(self) -> Hits:
        """Misses for want of a marker. Fact: `in_history`."""
        self._require(Gap.MARKERS)
        return self._missed(Cause.NO_MARKER)

    @cached_property
    def badly_marked(self) -> Hits:
        """Misses in spite of markers. Fact: `fault` is changing, stuck, early or look-back."""
        self._require(Gap.MARKERS)
        return self._missed(Cause.MISPLACED_MARKER)

    @cached_property
    def expired(self) -> Hits:
        """Misses that the longer lifetime would have avoided. Facts: the `gap` in seconds, and
        `head_only`: whether only the marker on the system prompt needs it.
        """
        if all(call.time is None for call in self._cached):
            raise NotShown("timestamps")
        return self._missed(Cause.EXPIRED)

    @cached_property
    def long_writes(self) -> Hits:
        """Calls with a timestamp that pay to write with the longer lifetime.

        Fact: `asked`, whether the log shows the request asking for it.
        """
        billed = self._log.replay.billed
        timed = [call for call in self._cached if call.time is not None]
        hopeless = *_IN_THE_TEXT, Cause.COLD
        broken = (any(m.cause in hopeless for m in reuse.misses) for _, reuse in self._reuses)
        if 2 * sum(broken) > len(self._reuses):
            return self._hits([])  # no lifetime would help, so there is no telling
        return self._hits(
            Hit(call, size, facts={"asked": Gap.MARKERS not in call.gaps})
            for call in timed
            if (size := billed[call.number].long_write)
        )

    @cached_property
    def seconds(self) -> float:
        """From the first call to the last."""
        times = [call.time for call in self._calls if call.time is not None]
        if not times:
            raise NotShown("timestamps")
        return times[-1] - times[0]

    @cached_property
    def excess_markers(self) -> Hits:
        """Calls with more markers than Claude accepts. Facts: `fault`, `markers`."""
        self._require(Gap.MARKERS)
        return self._hits(markers.excess(self._marked_only, self._log))

    @cached_property
    def short_markers(self) -> Hits:
        """Calls that resend a marked prefix too short to be cached. Fact: `fault`."""
        self._require(Gap.MARKERS)
        return self._hits(markers.short(self._marked_only, self._log))

    @cached_property
    def _marked_only(self) -> list[Call]:
        return [c for c in self._cached if self._model(c).needs_markers]

    def unread_writes(self, min_tokens: int) -> Hits:
        """Paid writes of that size that no later call reads, a conversation's last aside.

        Fact: `automatic`, whether a top-level cache_control made the write.
        """
        self._require(Gap.PROMPT)
        hits = markers.unread(self._cached, self._log)
        return self._hits(hit for hit in hits if hit.tokens >= min_tokens)

    @cached_property
    def instructions(self) -> Hits:
        """Calls that send `instructions` to a model that never caches them.

        Fact: `hides_prefix`, whether a changing span comes before fixed text in them.
        """
        self._require(Gap.SYSTEM)
        calls = (c for c in self._cached if c.options.instructions and c.system)
        links = ((c, c.system.cut(1)) for c in calls if not self._model(c).caches_instructions)
        template = self._log.derived(Reuses).template(self._calls[0].prompt)
        return self._hits(
            Hit(
                call,
                link.tokens,
                (Place(call, "system", link, Span(0, 60)),),
                {"hides_prefix": bool(template.system(call).fillings)},
            )
            for call, link in links
        )

    @cached_property
    def _logged(self) -> list[Call]:
        calls = [call for call in self._cached if call.usage and call.usage.read is not None]
        if not calls:
            raise NotShown("logged cache reads")
        return calls

    def low_reads(self, share: float) -> Hits:
        """Calls, not long after another, whose logged read is under that share of what could be.

        Facts: `read`, `readable`.
        """
        # Images and server tools are cached too unevenly to judge by.
        plain = (c for c in self._logged if not (c.messages.tally.media or c.tools.tally.unseen))
        logged = {call.number for call in plain}
        warm = [
            (call, reuse)
            for call, reuse in self._reuses
            if call.number in logged
            and reuse.is_warm
            and not any(miss.cause in (Cause.COLD, Cause.EXPIRED) for miss in reuse.misses)
        ]
        hits = (
            Hit(call, readable - read, facts={"read": read, "readable": readable})
            for call, (readable, read, misses, *_) in warm
            if misses and read < share * readable
        )
        return self._hits(hits, among=len(warm))

    def flat_reads(self, min_calls: int) -> Hits:
        """Runs of that many calls whose logged read stays the same while their input grows.

        Needs usage only. Facts: `read`, `readable`.
        """
        ledger = [c for c in self._logged if Gap.PROMPT in c.gaps or c.previous is not None]
        hits = flat_reads(ledger, min_calls, self._log)
        return self._hits((hit for hit in hits if hit.tokens >= self.minimum), among=len(ledger))
