"""The first thing that differs between a call and the one whose cache it should read."""

from enum import StrEnum

from ctxaudit.analysis.templates.template import Template
from ctxaudit.assembly.sentences import nearly_equal
from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import MESSAGES, SECTIONS, SYSTEM, TOOLS
from ctxaudit.trace import Block, Call, Chain, Gap, Span, common_length
from ctxaudit.trace.frozen import Frozen

# With less fixed text than this behind it, a changing span is in its right place.
MIN_STRANDED = 256


class Cause(StrEnum):
    SETTING = "setting"
    HOST = "host"
    TOOLS = "tools"
    PREFIX = "prefix"
    HISTORY = "history"
    NO_MARKER = "no marker"
    MISPLACED_MARKER = "misplaced marker"
    EXPIRED = "expired"  # the longer lifetime would have held
    COLD = "cold"  # no lifetime would have
    UNEXPLAINED = "unexplained"


class Difference(Frozen, frozen=True):
    readable: int = 0  # tokens that both calls hold; none where they are not meant to share
    intact: int = 0  # those of them that come before it
    cause: Cause | None = None
    setting: str = ""


def loaded_tools(call: Call) -> list[Block]:
    return [block for block in call.tools if not block.deferred]


def first_difference(mine: Chain, theirs: Chain) -> tuple[Chain | None, Chain | None]:
    """The first link of each chain that the other does not share."""
    depth = mine.shared_with(theirs).depth + 1
    return (
        mine.cut(depth) if mine.depth >= depth else None,
        theirs.cut(depth) if theirs.depth >= depth else None,
    )


class Pair(Frozen, frozen=True):
    """A call and its cache source."""

    call: Call
    before: Call
    model: Model
    template: Template

    @property
    def continues(self) -> bool:
        return self.call.previous == self.before.number

    @property
    def needs_markers(self) -> bool:
        return self.model.needs_markers or self.call.options.explicit_cache

    def difference(self, *, same_model: bool, one_off_keys: bool) -> Difference:
        call, before = self.call, self.before
        if Gap.PROMPT in call.gaps:
            grew = self.continues and call.input_tokens > before.input_tokens
            return Difference(before.input_tokens if grew else 0)
        setting, section = self._changed_setting() if same_model else ("model", TOOLS)
        is_shared = self.continues or not setting or (setting == "cache_key" and one_off_keys)
        if not is_shared or Gap.CONTENT in call.gaps or Gap.CONTENT in before.gaps:
            return Difference()

        tools, system, messages = call.tools.tokens, self._system(), self._messages()
        if system.cause and not self._caches_messages():
            messages = Difference()
        head = tools + system.readable
        readable = call.prefix_size(head + messages.readable)
        if before.counted.unseen_tail and self.continues and not messages.cause:
            readable += before.counted.unseen_tail

        if section == TOOLS:
            return Difference(readable, 0, Cause.SETTING, setting)
        if self._tools_differ():
            is_shared = self.continues or self._same_tools()
            return Difference(readable, 0, Cause.TOOLS) if is_shared else Difference()
        if section == SYSTEM:
            return Difference(readable, call.prefix_size(tools), Cause.SETTING, setting)
        if system.cause:
            intact = call.prefix_size(tools + system.intact)
            in_history = self.continues and messages.readable
            strands = in_history or readable - intact >= MIN_STRANDED
            return Difference(readable, intact, Cause.PREFIX) if strands else Difference(intact)
        if section == MESSAGES:
            return Difference(readable, call.prefix_size(head), Cause.SETTING, setting)
        return Difference(readable, call.prefix_size(head + messages.intact), messages.cause)

    def _changed_setting(self) -> tuple[str, int | None]:
        """Its name, and the first section that it costs."""
        mine, theirs = self.call.options, self.before.options
        keyed = self.model.cache.settings if self.model.cache and mine != theirs else {}
        for name, section in keyed.items():
            if getattr(mine, name) != getattr(theirs, name):
                return name, SECTIONS.index(section)
        return "", None

    def _tools_differ(self) -> bool:
        call, before = self.call, self.before
        if call.tools.digest == before.tools.digest:
            return False
        facet = "meaning" if Gap.EXACT_TEXT in call.gaps else "digest"
        mine, theirs = ([getattr(t, facet) for t in loaded_tools(c)] for c in (call, before))
        return mine != theirs

    def _same_tools(self) -> bool:
        """Whether two conversations mean the same tools: a phrase may differ, no more."""
        mine, theirs = ({t.name: t for t in loaded_tools(c)} for c in (self.call, self.before))
        return mine.keys() == theirs.keys() and all(
            tool.meaning == theirs[name].meaning or nearly_equal(tool.text, theirs[name].text)
            for name, tool in mine.items()
        )

    def _system(self) -> Difference:
        """In the system prompt's own tokens."""
        call, before, template = self.call, self.before, self.template
        system = call.system
        if call.options.instructions and not self.model.caches_instructions:
            return Difference(system.tokens - system.cut(1).tokens)
        if system.digest == before.system.digest:
            return Difference(system.tokens)
        shape = template.system(call)
        if shape.is_filled and shape.edition == template.system(before).edition:
            return Difference(shape.fixed_tokens, shape.lead_tokens, Cause.PREFIX)
        is_shuffled = template.in_usual_order(system) is template.in_usual_order(before.system)
        mine, theirs = first_difference(system, before.system)
        intact = mine.parent.tokens if mine else system.tokens
        if mine and theirs:
            intact += mine.block.tokens_in(
                Span(0, common_length(mine.block.text, theirs.block.text))
            )
        if is_shuffled or self.continues:
            return Difference(shape.fixed_tokens, intact, Cause.PREFIX)
        return Difference(0, 0, Cause.PREFIX)  # another version of the prompt

    def _messages(self) -> Difference:
        """In the messages' own tokens."""
        mine, theirs = self.call.messages, self.before.messages
        strips = not self.model.keeps_thinking
        was_thinking = theirs.tally.thinking > theirs.turn.tally.thinking
        if strips and was_thinking and mine.turns > theirs.turns:
            # The provider drops the last turn's thinking, and the cache from there on.
            kept = mine.shared_with(theirs.asked)
            size = kept.tokens - kept.tally.thinking
            return Difference(size, size)
        stripped = mine.turn.tally.thinking if strips else 0
        shared = mine.shared_with(theirs)
        intact = shared.tokens - min(stripped, shared.tally.thinking)
        if shared.depth in (mine.depth, theirs.depth):
            return Difference(intact, intact)
        if self.continues and (resent := self._resent(shared.depth)) is not None:
            return Difference(intact + resent, intact, Cause.HISTORY)
        shape = self.template.turn(self.call) if shared.depth >= mine.turn.depth else None
        if not (shape and shape.body):
            return Difference(intact, intact)
        if (earlier := self.template.turn(self.before)).body and earlier.edition != shape.edition:
            return Difference(intact, intact)
        lead = max(intact, mine.turn.tokens + shape.lead_tokens)
        fixed = mine.turn.tokens + shape.fixed_tokens
        strands = fixed - lead >= MIN_STRANDED
        return Difference(fixed, lead, Cause.PREFIX) if strands else Difference(lead, lead)

    def _resent(self, depth: int) -> int | None:
        """Tokens behind an edit that were sent before. None where no cached history was edited."""
        later, earlier = (
            [link.block for link in call.messages.since(depth)] for call in (self.call, self.before)
        )
        now, then = later[0], earlier[0]
        is_history = any(block.role == "assistant" for block in later)
        # Text that is only ever sent last, such as a clock, is no part of the history.
        is_passing = (
            now.role == "assistant"
            and not then.layout
            and all(block.role in ("user", "system") for block in earlier)
        )
        if not is_history or is_passing or not self._caches_messages():
            return None
        meanings, refs = {b.meaning for b in earlier}, {(b.kind, b.ref) for b in earlier if b.ref}
        resent = sum(b.tokens for b in later if b.meaning in meanings or (b.kind, b.ref) in refs)
        if resent or now.role != then.role:
            return resent
        is_edited = now.text in then.text or common_length(now.text, then.text) > 40
        return now.tokens if is_edited else 0

    def _caches_messages(self) -> bool:
        """Whether the cache source did, or has no marker at all and so made no choice."""
        before = self.before
        return not self.needs_markers or marks_messages(before) or not before.is_marked


def marks_messages(call: Call) -> bool:
    return bool(call.options.auto_marker) or call.messages.is_marked
