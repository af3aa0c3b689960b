"""A request as a cache sees it: positions, each with a key and a size."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from ctxaudit.catalog import Model, setup_of
from ctxaudit.trace import EMPTY, Call, Chain, Links, Options, folding

TOOLS, SYSTEM, MESSAGES = range(3)
SECTIONS = "tools", "system", "messages"

Position = tuple[int, Chain]  # the end of a block: its section and its link
Keyed = tuple[int, int, Chain]  # a position, behind its key


class Prefixes:
    """What the `Prefix` of every call to one model needs."""

    def __init__(self, model: Model) -> None:
        assert model.cache
        self.terms = model.cache
        self.strips_thinking = self.terms.minds_thinking and not model.keeps_thinking
        self.loaded_tools = folding(_loaded_digest, 0)
        self.section_keys = lru_cache(1024)(self._section_keys)
        self._caches_instructions = model.caches_instructions
        self._links = Links()

    def _section_keys(
        self, options: Options, unseen: Hashable, tools: Chain, system: int, has_images: bool
    ) -> tuple[int, int, int]:
        """Each stands for all that precedes a section. `unseen` names a start that is not shown."""
        keyed = self.terms.settings
        first, second, third = (
            hash(tuple(getattr(options, name) for name in keyed if keyed[name] == section))
            for section in SECTIONS
        )
        first = hash((first, unseen))
        second = hash((first, self.loaded_tools(tools), second))
        return first, second, hash((second, system, has_images, third))

    def cached_system(self, call: Call) -> Chain:
        if self._caches_instructions or not call.options.instructions:
            return call.system
        return self._links.extend(EMPTY, list(call.system)[1:])


def _loaded_digest(digest: int, link: Chain) -> int:
    return digest if link.block.deferred else hash((digest, link.block.digest))


class Prefix:
    __slots__ = (
        *("_chains", "_keys", "_loaded", "_starts", "_stripped"),
        *("call", "end", "head", "tokens"),
    )
    head: Position  # the end of what precedes the messages
    end: Position

    def __init__(self, call: Call, tokens: int, prefixes: Prefixes) -> None:
        self.call, self.tokens, self._loaded = call, tokens, prefixes.loaded_tools
        tools, system, messages = call.tools, prefixes.cached_system(call), call.messages
        self._chains = tools, system, messages
        start, hidden = call.counted.head, call.counted.unseen_head
        self._starts = start, start + tools.tokens, start + tools.tokens + system.tokens
        self._stripped = messages.turn.tally.thinking if prefixes.strips_thinking else 0
        has_images = prefixes.terms.minds_images and messages.tally.media > 0
        unseen = (call.prompt, setup_of(call)) if hidden else None
        self._keys = prefixes.section_keys(call.options, unseen, tools, system.digest, has_images)
        self.head = (
            (SYSTEM, system) if system.depth or hidden or not tools.depth else (TOOLS, tools)
        )
        self.end = (MESSAGES, messages) if messages.depth else self.head

    def key(self, section: int, link: Chain) -> int:
        key = self._keys[section] ^ (self._loaded(link) if section == TOOLS else link.digest)
        return key + min(self._stripped, link.tally.thinking) if self._stripped else key

    def size(self, section: int, link: Chain) -> int:
        """Tokens from the start of the prompt to a position."""
        count = self.call.counted
        stripped = self._stripped and min(self._stripped, link.tally.thinking)
        tokens = self._starts[section] + link.tokens - stripped
        is_last = section == MESSAGES and link is self.call.messages
        unseen = count.unseen_head + (count.unseen_tail if is_last else 0)
        return min(round(tokens * count.scale) + unseen, self.tokens)

    def back(self, section: int, link: Chain) -> Iterator[Keyed]:
        """A position, then each earlier one."""
        while section >= TOOLS:
            if section == SYSTEM and not link.depth and self.call.counted.unseen_head:
                yield self.key(section, link), section, link
            plain = None if section == TOOLS or self._stripped else self._keys[section]
            while link.depth:
                key = self.key(section, link) if plain is None else plain ^ link.digest
                yield key, section, link
                link = link.parent
            section -= 1
            link = self._chains[section]

    def markers(self) -> list[tuple[Position, int]]:
        """The marked positions in order, each with the lifetime that it asks for."""
        found = []
        for section, chain in enumerate(self._chains):
            if chain.depth and chain.is_marked:
                found += [((section, link), link.block.marker or 0) for link in chain.markers()]
        return found
