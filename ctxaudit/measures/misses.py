"""Puts each token that the cache could have served, and did not, down to one cause."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from ctxaudit.assembly.template import Template
from ctxaudit.catalog import Cache, Model
from ctxaudit.measures.topic import Log
from ctxaudit.replay.caches import MARKED_FAMILIES
from ctxaudit.replay.caches.prefix import KEYED_OPTIONS, MESSAGES, SYSTEM, TOOLS
from ctxaudit.trace import Call, Chain, Gap, common_length

# Rounding and counting error explain a shortfall of this size.
NOISE_TOKENS = 200
NOISE_SHARE = 0.03


class Cause(StrEnum):
    SETTING = "setting"
    TOOLS = "tools"
    PREFIX = "prefix"
    HISTORY = "history"
    NO_MARKER = "no marker"
    MISPLACED_MARKER = "misplaced marker"
    EXPIRED = "expired"  # the longer lifetime would have held
    COLD = "cold"  # no lifetime would have
    UNEXPLAINED = "unexplained"


class Miss(NamedTuple):
    cause: Cause
    tokens: int
    before: Call  # the call that sent those tokens earlier
    setting: str = ""


class Reuse(NamedTuple):
    """What one call could have read, and where the rest went."""

    readable: int
    read: int
    misses: tuple[Miss, ...]


class Reuses:
    """By prompt and then by call, worked out when first asked for."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._prompts: dict[str, tuple[Template, dict[int, Reuse]]] = {}

    def template(self, prompt: str) -> Template:
        return self._of(prompt)[0]

    def of(self, prompt: str) -> dict[int, Reuse]:
        return self._of(prompt)[1]

    def _of(self, prompt: str) -> tuple[Template, dict[int, Reuse]]:
        if prompt not in self._prompts:
            calls = [call for call in self._log.prompts[prompt] if self._is_cacheable(call)]
            template = Template(calls)
            self._prompts[prompt] = template, dict(self._reuses(calls, template))
        return self._prompts[prompt]

    def _is_cacheable(self, call: Call) -> bool:
        cache = self._log.catalog.of(call).cache
        return cache is not None and call.input_tokens >= cache.minimum and not call.rejected

    def _reuses(self, calls: Sequence[Call], template: Template) -> Iterator[tuple[int, Reuse]]:
        keys = {call.options.cache_key for call in calls}
        one_off_keys = len(keys) == len(calls) > 2
        latest: dict[tuple[str, str], Call] = {}
        for call in calls:
            before = self._log.previous(call)
            continues = before is not None and self._is_cacheable(before)
            before = before if continues else latest.get((call.model, call.host))
            latest[call.model, call.host] = call
            if before:
                pair = _Pair(call, before, continues, template, self._log)
                if reuse := pair.reuse(one_off_keys):
                    yield call.number, reuse


def loaded_tools(call: Call) -> list[Chain]:
    return [link for link in call.tools.since(0) if not link.block.deferred]


def first_difference(mine: Chain, theirs: Chain) -> tuple[Chain | None, Chain | None]:
    """The first link of each chain that the other does not share."""
    depth = mine.shared_with(theirs).depth + 1
    return (
        mine.cut(depth) if mine.depth >= depth else None,
        theirs.cut(depth) if theirs.depth >= depth else None,
    )


def _nearly_equal(mine: str, theirs: str) -> bool:
    shared = common_length(mine, theirs) + common_length(mine[::-1], theirs[::-1])
    return max(len(mine), len(theirs)) - shared <= 40


class _Pair:
    """A call and the one whose cache it should read: its conversation's last, or its prompt's."""

    def __init__(
        self, call: Call, before: Call, continues: bool, template: Template, log: Log
    ) -> None:
        self._call, self._before, self._continues = call, before, continues
        self._template, self._log = template, log
        self._model: Model = log.catalog.of(call)
        assert self._model.cache
        self._cache: Cache = self._model.cache
        self._read = log.replay.billed[call.number].read
        self._gap = 0.0 if call.time is None or before.time is None else call.time - before.time
        self._shared = call.messages.shared_with(before.messages)

    def reuse(self, one_off_keys: bool) -> Reuse | None:
        call, before, cache = self._call, self._before, self._cache
        if Gap.PROMPT in call.gaps:
            grew = self._continues and call.input_tokens > before.input_tokens
            cause, intact, readable, setting = None, 0, before.input_tokens if grew else 0, ""
        else:
            cause, setting, intact, readable = self._difference(one_off_keys)
        readable = min(readable, before.input_tokens, call.input_tokens) - cache.holdback
        if readable < cache.minimum:
            return None
        if cause is not Cause.PREFIX and self._gap > (cache.long_lifetime or cache.lifetime):
            cause = None  # the cache was gone, whatever else changed
        intact = readable if cause is None else min(intact, readable)
        misses = []
        if cause is None or not self._is_cached(before):
            # Had nothing changed, this much would have been missed all the same.
            misses.append(Miss(self._cause_when_intact(), intact - self._read, before))
            misses = misses if intact >= cache.minimum else []
        if cause:
            rest = readable - self._read - sum(max(0, miss.tokens) for miss in misses)
            misses.append(Miss(cause, rest, before, setting))
        noise = max(NOISE_TOKENS, cache.step, NOISE_SHARE * readable)
        read = min(self._read, readable)
        return Reuse(readable, read, tuple(miss for miss in misses if miss.tokens > noise))

    def _size(self, tokens: int) -> int:
        count = self._call.counted
        return round((count.head + tokens) * count.scale) + count.unseen_head

    def _difference(self, one_off_keys: bool) -> tuple[Cause | None, str, int, int]:
        """The first thing that differs, the tokens before it, and all that could be shared."""
        call, before = self._call, self._before
        tools = call.tools.tokens
        same_system = call.system.digest == before.system.digest
        shape = None if same_system else self._template.system(call)
        system = shape.fixed_tokens if shape else call.system.tokens
        if call.options.instructions and not self._model.caches_instructions:
            system, shape = call.system.tokens - call.system.cut(1).tokens, None
        cause, intact, messages = self._messages()
        if shape and not self._caches_messages(before):
            messages = 0
        readable = self._size(tools + system + messages)
        if self._shared.depth == before.messages.depth and self._continues:
            readable += before.counted.unseen_tail

        setting, section = self._changed_setting(one_off_keys)
        starts = 0, self._size(tools), self._size(tools + system)
        if setting is None or Gap.CONTENT in call.gaps | before.gaps:
            return None, "", 0, 0  # not meant to be shared, or not shown well enough to judge
        if section == TOOLS:
            return Cause.SETTING, setting, 0, readable
        if self._tools_differ():
            return Cause.TOOLS, "", 0, readable if self._continues or self._same_tools() else 0
        if section == SYSTEM:
            return Cause.SETTING, setting, starts[SYSTEM], readable
        if shape:
            lead = self._size(tools + sum(run.tokens for run in shape.lead))
            is_filled = not all(run.fixed for run in (*shape.body, *shape.tail))
            if not is_filled and not self._continues:
                return None, "", 0, 0  # another version of the prompt
            return (Cause.PREFIX if readable - lead > NOISE_TOKENS else None), "", lead, readable
        if section == MESSAGES:
            return Cause.SETTING, setting, starts[MESSAGES], readable
        return cause, "", self._size(tools + system + intact), readable

    def _changed_setting(self, one_off_keys: bool) -> tuple[str | None, int | None]:
        """Its name and the first section that it costs. No name: separate conversations differ."""
        call, before = self._call, self._before
        if self._log.catalog.of(before).name != self._model.name:
            return "model", TOOLS
        if call.options == before.options:
            return "", None
        keyed = KEYED_OPTIONS.get(self._cache.family, {})
        for name in sorted(keyed, key=keyed.__getitem__):
            if getattr(call.options, name) != getattr(before.options, name):
                is_fault = self._continues or (name == "cache_key" and one_off_keys)
                return (name if is_fault else None), keyed[name]
        return "", None

    def _tools_differ(self) -> bool:
        if self._call.tools.digest == self._before.tools.digest:
            return False
        facet = "meaning" if Gap.EXACT_TEXT in self._call.gaps else "digest"
        mine, theirs = (
            [getattr(link.block, facet) for link in loaded_tools(call)]
            for call in (self._call, self._before)
        )
        return mine != theirs

    def _same_tools(self) -> bool:
        """Whether two conversations mean the same tools: a word or two may differ, no more."""
        mine, theirs = (
            {link.block.name: link.block for link in loaded_tools(call)}
            for call in (self._call, self._before)
        )
        return mine.keys() == theirs.keys() and all(
            tool.meaning == theirs[name].meaning or _nearly_equal(tool.text, theirs[name].text)
            for name, tool in mine.items()
        )

    def _messages(self) -> tuple[Cause | None, int, int]:
        """The cause of a difference, the tokens before it, and those that both calls hold."""
        call, before, shared = self._call, self._before, self._shared
        thinking = 0 if self._model.keeps_thinking else call.messages.turn.tally.thinking
        if thinking > (0 if self._model.keeps_thinking else before.messages.turn.tally.thinking):
            # The provider has just stripped the last turn's thinking, and the cache with it.
            return None, 0, 0
        intact = shared.tokens - min(thinking, shared.tally.thinking)
        mine, theirs = first_difference(call.messages, before.messages)
        if not (mine and theirs):
            return None, intact, intact
        if not self._continues:
            shape = self._template.turn(call) if shared.depth >= call.messages.turn.depth else None
            if shape and shape.body:
                start = call.messages.turn.tokens
                lead = start + sum(run.tokens for run in shape.lead)
                cause = Cause.PREFIX if shape.stranded > NOISE_TOKENS else None
                return cause, lead, start + shape.fixed_tokens if cause else lead
            return None, intact, intact
        return self._edit(mine, theirs, intact)

    def _edit(self, mine: Chain, theirs: Chain, intact: int) -> tuple[Cause | None, int, int]:
        call, before = self._call, self._before
        later = [link.block for link in call.messages.since(mine.depth - 1)]
        earlier = [link.block for link in before.messages.since(mine.depth - 1)]
        is_history = any(block.role == "assistant" for block in later)
        # Text that is only ever sent last, such as a clock, is no part of the history.
        is_passing = (
            mine.block.role == "assistant"
            and not theirs.block.layout
            and all(block.role in ("user", "system") for block in earlier)
        )
        if not is_history or is_passing or not self._caches_messages(before):
            return None, intact, intact
        meanings, refs = {b.meaning for b in earlier}, {(b.kind, b.ref) for b in earlier if b.ref}
        resent = sum(b.tokens for b in later if b.meaning in meanings or (b.kind, b.ref) in refs)
        if not resent and mine.block.role == theirs.block.role:
            text = mine.block.text
            is_edited = text in theirs.block.text or common_length(text, theirs.block.text) > 40
            resent = mine.block.tokens if is_edited else 0
        return Cause.HISTORY, intact, intact + resent

    def _is_cached(self, call: Call) -> bool:
        return self._cache.family != "claude" or call.is_marked or Gap.MARKERS in call.gaps

    def _caches_messages(self, call: Call) -> bool:
        needs_marker = self._cache.family == "claude" or call.options.explicit_cache
        marked = call.options.auto_marker or call.messages.markers()
        return not needs_marker or bool(marked) or not call.is_marked

    def _cause_when_intact(self) -> Cause:
        call, before, cache = self._call, self._before, self._cache
        gap = self._gap
        if gap > (cache.long_lifetime or cache.lifetime):
            return Cause.COLD
        shows_markers = cache.family in MARKED_FAMILIES and Gap.MARKERS not in call.gaps
        is_off = cache.family == "claude" or call.options.explicit_cache
        if shows_markers and is_off and not (call.is_marked and before.is_marked):
            return Cause.NO_MARKER
        if gap > (before.lifetime or cache.lifetime):
            return Cause.EXPIRED
        if call.time is not None and gap == 0 and not self._continues:
            return Cause.COLD  # sent together, before either was cached
        simulated = self._log.replay.simulated[call.number].read
        if not shows_markers or simulated > self._read + NOISE_TOKENS:
            return Cause.UNEXPLAINED
        in_messages = self._read >= self._size(call.tools.tokens + call.system.tokens) * 0.9
        unmarked = not all(c.options.auto_marker or c.messages.markers() for c in (call, before))
        is_missing = not call.is_marked or (in_messages and unmarked)
        return Cause.NO_MARKER if is_missing else Cause.MISPLACED_MARKER
