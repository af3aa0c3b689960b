"""A request as a cache sees it: positions, each with a key and a size."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.catalog import Model
from ctxaudit.trace import EMPTY, Call, Chain, Links, folding

TOOLS, SYSTEM, MESSAGES = range(3)
SECTIONS = "tools", "system", "messages"

_OPENAI_SETTINGS = "cache_key", "tier", "parallel_tools", "output_format", "effort", "verbosity"
_CLAUDE_SETTINGS = "tool_choice", "parallel_tools", "thinking", "effort", "output_format"
# For each family, the options that are part of the key, and the first section that they cost.
KEYED_OPTIONS: dict[str, dict[str, int]] = {
    "claude": {"tier": SYSTEM} | dict.fromkeys(_CLAUDE_SETTINGS, MESSAGES),
    "gpt": dict.fromkeys(_OPENAI_SETTINGS, TOOLS),
    "gpt-markers": dict.fromkeys(_OPENAI_SETTINGS, TOOLS),
    "vllm": {"cache_key": TOOLS},
}


class Position(NamedTuple):
    """The end of a block."""

    section: int
    link: Chain


class Prefixes:
    """Makes the `Prefix` of each call to one model."""

    def __init__(self, model: Model) -> None:
        assert model.cache
        self.model = model
        self.is_claude = model.cache.family == "claude"
        keyed = KEYED_OPTIONS.get(model.cache.family, {})
        self.options = [[name for name in keyed if keyed[name] == s] for s in range(3)]
        self.loaded_tools = folding(_loaded_digest, 0)
        self._links = Links()

    def cached_system(self, call: Call) -> Chain:
        if self.model.caches_instructions or not call.options.instructions:
            return call.system
        return self._links.extend(EMPTY, list(call.system)[1:])


def _loaded_digest(digest: int, link: Chain) -> int:
    return digest if link.block.deferred else hash((digest, link.block.digest))


class Prefix:
    def __init__(self, call: Call, prefixes: Prefixes) -> None:
        self.call = call
        self._prefixes = prefixes
        self.chains = tools, system, messages = (
            call.tools,
            prefixes.cached_system(call),
            call.messages,
        )
        first, second, third = ([getattr(call.options, n) for n in s] for s in prefixes.options)
        hidden = call.prompt if call.counted.unseen_head else None
        has_images = prefixes.is_claude and messages.tally.media > 0
        tools_key = hash((hidden, *first))
        system_key = hash((tools_key, prefixes.loaded_tools(tools), *second))
        self._keys = tools_key, system_key, hash((system_key, system.digest, has_images, *third))
        start = call.counted.head
        self._starts = start, start + tools.tokens, start + tools.tokens + system.tokens
        keeps = prefixes.model.keeps_thinking or not prefixes.is_claude
        self._stripped = 0 if keeps else messages.turn.tally.thinking

    def key(self, position: Position) -> int:
        section, link = position
        if section == TOOLS:
            return hash((self._keys[TOOLS], self._prefixes.loaded_tools(link)))
        return hash((self._keys[section], link.digest, min(self._stripped, link.tally.thinking)))

    def size(self, position: Position) -> int:
        """Tokens from the start of the prompt to a position."""
        section, link = position
        count = self.call.counted
        tokens = self._starts[section] + link.tokens - min(self._stripped, link.tally.thinking)
        is_last = section == MESSAGES and link is self.call.messages
        unseen = count.unseen_head + (count.unseen_tail if is_last else 0)
        return min(round(tokens * count.scale) + unseen, self.call.input_tokens)

    @property
    def head(self) -> Position:
        """The end of what precedes the messages."""
        tools, system, _ = self.chains
        if system or self.call.counted.unseen_head or not tools:
            return Position(SYSTEM, system)
        return Position(TOOLS, tools)

    @property
    def end(self) -> Position:
        return Position(MESSAGES, self.call.messages) if self.call.messages else self.head

    def back(self, start: Position) -> Iterator[Position]:
        """A position, then each earlier one."""
        for section in range(start.section, -1, -1):
            chain = start.link if section == start.section else self.chains[section]
            if section == SYSTEM and not chain and self.call.counted.unseen_head:
                yield Position(SYSTEM, EMPTY)
            for link in chain.back():
                yield Position(section, link)

    def markers(self) -> list[tuple[Position, int]]:
        """The marked positions in order, each with the lifetime that it asks for."""
        return [
            (Position(section, link), link.block.marker or 0)
            for section, chain in enumerate(self.chains)
            for link in chain.markers()
        ]
