"""A request as a cache sees it: positions, each with a key and a size."""

from collections.abc import Iterator
from functools import cache

from ctxaudit.catalog import Model
from ctxaudit.trace import EMPTY, Call, Chain, Links, Options, folding

TOOLS, SYSTEM, MESSAGES = range(3)
SECTIONS = "tools", "system", "messages"

Position = tuple[int, Chain]  # the end of a block: its section and its link


class Prefixes:
    """What the `Prefix` of every call to one model needs."""

    def __init__(self, model: Model) -> None:
        assert model.cache
        self.terms = model.cache
        self.strips_thinking = self.terms.minds_thinking and not model.keeps_thinking
        self.loaded_tools = folding(_loaded_digest, 0)
        self.option_keys = cache(self._option_keys)
        self._caches_instructions = model.caches_instructions
        self._links = Links()

    def _option_keys(self, options: Options) -> list[int]:
        keyed = self.terms.settings
        return [
            hash(tuple(getattr(options, name) for name in keyed if keyed[name] == section))
            for section in SECTIONS
        ]

    def cached_system(self, call: Call) -> Chain:
        if self._caches_instructions or not call.options.instructions:
            return call.system
        return self._links.extend(EMPTY, list(call.system)[1:])


def _loaded_digest(digest: int, link: Chain) -> int:
    return digest if link.block.deferred else hash((digest, link.block.digest))


class Prefix:
    head: Position  # the end of what precedes the messages
    end: Position

    def __init__(self, call: Call, tokens: int, prefixes: Prefixes) -> None:
        self.call, self.tokens, self._loaded = call, tokens, prefixes.loaded_tools
        tools, system, messages = call.tools, prefixes.cached_system(call), call.messages
        self._chains = tools, system, messages
        start, hidden = call.counted.head, call.counted.unseen_head
        self._starts = start, start + tools.tokens, start + tools.tokens + system.tokens
        self._stripped = messages.turn.tally.thinking if prefixes.strips_thinking else 0
        first, second, third = prefixes.option_keys(call.options)
        first = hash((first, call.prompt)) if hidden else first
        second = hash((first, self._loaded(tools), second))
        has_images = prefixes.terms.minds_images and messages.tally.media > 0
        self._keys = first, second, hash((second, system.digest, has_images, third))
        self.head = (
            (SYSTEM, system) if system.depth or hidden or not tools.depth else (TOOLS, tools)
        )
        self.end = (MESSAGES, messages) if messages.depth else self.head

    def key(self, section: int, link: Chain) -> int:
        digest = self._loaded(link) if section == TOOLS else link.digest
        stripped = self._stripped and min(self._stripped, link.tally.thinking)
        return hash((self._keys[section], digest, stripped))

    def size(self, section: int, link: Chain) -> int:
        """Tokens from the start of the prompt to a position."""
        count = self.call.counted
        stripped = self._stripped and min(self._stripped, link.tally.thinking)
        tokens = self._starts[section] + link.tokens - stripped
        is_last = section == MESSAGES and link is self.call.messages
        unseen = count.unseen_head + (count.unseen_tail if is_last else 0)
        return min(round(tokens * count.scale) + unseen, self.tokens)

    def back(self, section: int, link: Chain) -> Iterator[Position]:
        """A position, then each earlier one."""
        while section >= TOOLS:
            if section == SYSTEM and not link.depth and self.call.counted.unseen_head:
                yield section, link
            while link.depth:
                yield section, link
                link = link.parent
            section -= 1
            link = self._chains[section]

    def markers(self) -> list[tuple[Position, int]]:
        """The marked positions in order, each with the lifetime that it asks for."""
        return [
            ((section, link), link.block.marker or 0)
            for section, chain in enumerate(self._chains)
            if chain.depth
            for link in chain.markers()
        ]
