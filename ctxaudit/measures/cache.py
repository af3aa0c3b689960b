"""How well the prompt cache is used."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise

from ctxaudit.measures.breaks import EXPLAIN, kind_of_filling, last_marker
from ctxaudit.measures.hits import Hit, Hits, Place
from ctxaudit.measures.misses import Cause, Miss, Reuse, Reuses
from ctxaudit.measures.topic import Log, NotShown, Topic
from ctxaudit.replay.caches.marked import MAX_MARKERS
from ctxaudit.replay.caches.prefix import SECTIONS
from ctxaudit.trace import Call, Gap, Span

# Only the hits that a report can show are traced to their exact place.
EXPLAINED = 5
# An estimated size must be this far under the cache's minimum to be called short of it.
SURELY_UNDER = 0.9


def reuse_of(call: Call, log: Log) -> Reuse | None:
    """None where there was nothing that the call could have read."""
    return log.derived(Reuses).of(call.prompt).get(call.number)


def _reread(log: Log) -> dict[int, int]:
    """For each call, the most that a later one read of what it wrote."""
    reread: dict[int, int] = {}
    for tokens in log.replay.simulated:
        if tokens.source >= 0:
            reread[tokens.source] = max(reread.get(tokens.source, 0), tokens.read)
    return reread


class Cache(Topic):
    """The prompt cache. Each token that could have been read, and was not, has one cause."""

    @cached_property
    def _cached(self) -> list[Call]:
        calls = [call for call in self._calls if self._model(call).cache]
        if not calls:
            raise NotShown("a model with a known prompt cache")
        return calls

    @cached_property
    def _reuses(self) -> list[tuple[Call, Reuse]]:
        reuses = self._log.derived(Reuses).of(self._cached[0].prompt)
        return [(c, reuses[c.number]) for c in self._cached if c.number in reuses] if reuses else []

    def _require(self, gap: Gap) -> None:
        if all(gap in call.gaps for call in self._cached):
            raise NotShown(f"the {gap}")

    def _missed(self, cause: Cause) -> Hits:
        found: list[tuple[Call, Miss]] = [
            (call, miss)
            for call, reuse in self._reuses
            for miss in reuse.misses
            if miss.cause is cause
        ]
        found.sort(key=lambda each: -each[1].tokens)
        template = self._log.derived(Reuses).template(self._calls[0].prompt)
        hits = [EXPLAIN[cause](call, miss, template) for call, miss in found[:EXPLAINED]]
        hits += [Hit(call, miss.tokens) for call, miss in found[EXPLAINED:]]
        return self._hits(hits, among=len(self._reuses))

    @cached_property
    def family(self) -> str:
        """How the model caches: claude, gpt-markers, gpt, gemini, deepseek or vllm."""
        cache = self._model(self._cached[0]).cache
        return cache.family if cache else ""

    @cached_property
    def minimum(self) -> int:
        """The fewest tokens that the model caches."""
        cache = self._model(self._cached[0]).cache
        return cache.minimum if cache else 0

    @cached_property
    def readable_tokens(self) -> int:
        """Tokens that an earlier call had sent, and so could have been read from the cache."""
        return sum(reuse.readable for _, reuse in self._reuses)

    @cached_property
    def read_share(self) -> float:
        """Cache reads, as a share of what could have been read."""
        if not self.readable_tokens:
            raise NotShown("calls that share a cacheable prefix")
        return sum(reuse.read for _, reuse in self._reuses) / self.readable_tokens

    @cached_property
    def changed_prefix(self) -> Hits:
        """Misses behind a span that changes. Facts: `kind` of span, `section`, `in_history`."""
        self._require(Gap.SYSTEM)
        return self._missed(Cause.PREFIX)

    @cached_property
    def volatile_spans(self) -> Hits:
        """In a prompt's only call, a clock or an id ahead of cacheable text. Facts as above."""
        self._require(Gap.SYSTEM)
        call = self._cached[0]
        if len(self._log.prompts[call.prompt]) > 1 or call.input_tokens < self.minimum:
            return self._hits([])
        template = self._log.derived(Reuses).template(call.prompt)
        fixed = call.tools.tokens
        for section, shape in ("system", template.system(call)), ("messages", template.turn(call)):
            fixed += shape.fixed_tokens
            if shape.fillings and fixed * call.counted.scale >= self.minimum:
                run = shape.fillings[0]
                place = Place(call, section, run.link, run.span, "looks different on every call")
                facts = {"kind": kind_of_filling(run), "section": section, "in_history": False}
                return self._hits([Hit(call, shape.stranded, (place,), facts)])
        return self._hits([])

    @cached_property
    def changed_tools(self) -> Hits:
        """Misses from the tool list. Fact: `change` is order, key order, set or definition."""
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
        """Misses that the longer lifetime would have avoided. Fact: the `gap` in seconds."""
        if all(call.time is None for call in self._cached):
            raise NotShown("timestamps")
        return self._missed(Cause.EXPIRED)

    @cached_property
    def long_writes(self) -> Hits:
        """Calls with a timestamp that pay to write with the longer lifetime.

        Fact: `asked`, whether the log shows the request asking for it.
        """
        billed = self._log.replay.billed
        timed = (call for call in self._cached if call.time is not None)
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
        return self._hits(self._excess_markers() if self.family == "claude" else [])

    def _excess_markers(self) -> Iterator[Hit]:
        for call in self._cached:
            explicit = sum(
                len(chain.markers()) for chain in (call.tools, call.system, call.messages)
            )
            automatic = (
                call.options.auto_marker and call.messages and not call.messages.block.marker
            )
            was_served = call.reply is not None and not call.rejected and call.usage is not None
            if explicit + bool(automatic) > MAX_MARKERS and not was_served:
                marker = last_marker(call)
                places = (Place(call, *marker, note="one too many"),) if marker else ()
                yield Hit(
                    call, 0, places, {"fault": "excess", "markers": explicit + bool(automatic)}
                )

    @cached_property
    def short_markers(self) -> Hits:
        """Calls that resend a marked prefix too short to be cached. Fact: `fault`."""
        self._require(Gap.MARKERS)
        return self._hits(self._short_markers() if self.family == "claude" else [])

    def _short_markers(self) -> Iterator[Hit]:
        sent: set[tuple[int, ...]] = set()
        for call in self._cached:
            billed = self._log.replay.billed[call.number]
            marker = None if billed.read or billed.write or call.rejected else last_marker(call)
            if marker:
                section, link = marker
                chains = [*(call.tools, call.system)[: SECTIONS.index(section)], link]
                size = round(
                    (call.counted.head + sum(c.tokens for c in chains)) * call.counted.scale
                )
                prefix = tuple(chain.digest for chain in chains)
                if size < SURELY_UNDER * self.minimum and prefix in sent:
                    place = Place(call, section, link, note="the last marker")
                    yield Hit(call, size, (place,), {"fault": "short"})
                sent.add(prefix)

    def unread_writes(self, min_tokens: int) -> Hits:
        """Paid writes of that size that no later call reads, a conversation's last aside."""
        self._require(Gap.PROMPT)
        replay, reread = self._log.replay, self._log.derived(_reread)
        writers = [call for call in self._cached if replay.billed[call.number].write]
        continued = (
            {call.previous for call in self._log.prompts[self._calls[0].prompt]}
            if writers
            else set()
        )
        hits = []
        for call in writers:
            tokens = replay.simulated[call.number]
            unread = tokens.read + tokens.write - max(tokens.read, reread.get(call.number, 0))
            unread = min(unread, replay.billed[call.number].write)
            if unread >= min_tokens and (call.previous is None or call.number in continued):
                marker = last_marker(call) if Gap.MARKERS not in call.gaps else None
                hits.append(
                    Hit(
                        call,
                        unread,
                        (Place(call, *marker, note="written up to here"),) if marker else (),
                    )
                )
        return self._hits(hits)

    @cached_property
    def instructions(self) -> Hits:
        """Calls that send `instructions` to a model that never caches them."""
        self._require(Gap.SYSTEM)
        calls = (c for c in self._cached if c.options.instructions and c.system)
        links = ((c, c.system.cut(1)) for c in calls if not self._model(c).caches_instructions)
        return self._hits(
            Hit(call, link.tokens, (Place(call, "system", link, Span(0, 60)),))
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
            and not any(miss.cause in (Cause.COLD, Cause.EXPIRED) for miss in reuse.misses)
        ]
        hits = (
            Hit(call, readable - read, facts={"read": read, "readable": readable})
            for call, (readable, read, misses) in warm
            if misses and read < share * readable
        )
        return self._hits(hits, among=len(warm))

    def flat_reads(self, min_calls: int) -> Hits:
        """Runs of that many calls whose logged read stays the same while their input grows.

        Needs usage only. Facts: `read`, `readable`.
        """
        ledger = [
            call for call in self._logged if Gap.PROMPT in call.gaps or call.previous is not None
        ]
        ledger.sort(
            key=lambda call: (
                "" if call.previous is None and call.session[0] == "#" else call.session
            )
        )
        hits = []
        for is_flat, run in groupby(pairwise(ledger), lambda pair: self._is_flat(*pair)):
            pairs = list(run)
            if is_flat and len(pairs) + 1 >= min_calls:
                for before, call in pairs:
                    read = self._log.replay.billed[call.number].read
                    facts = {"read": read, "readable": before.input_tokens}
                    hits.append(Hit(call, before.input_tokens - read, facts=facts))
        return self._hits((hit for hit in hits if hit.tokens >= self.minimum), among=len(ledger))

    def _is_flat(self, before: Call, call: Call) -> bool:
        cache, billed = self._model(call).cache, self._log.replay.billed
        gap = (call.time or 0) - (before.time or 0)
        return (
            cache is not None
            and gap <= cache.lifetime
            and call.previous in (None, before.number)
            and call.input_tokens > before.input_tokens
            and billed[call.number].read == billed[before.number].read
        )
