"""Tool definitions: how many are loaded, and which are ever called."""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import compress
from operator import attrgetter

from ctxaudit.analysis.hits import HitFacts, Hits, Place
from ctxaudit.analysis.resent import NAMED, ranking
from ctxaudit.analysis.tools.definitions import (
    always_loaded,
    can_defer,
    server_of,
    since_added,
    tools_called,
    twins,
)
from ctxaudit.assembly.selection import Selection
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Chain, Gap


class UnusedToolFacts(HitFacts):
    count: int
    by_tool: list[tuple[str, int]]  # the largest: names with tokens
    by_server: list[tuple[str, int]]
    twins: list[tuple[str, str]]  # names of two tools with one definition, not both called


class ToolMeasures(MeasureGroup):
    """The tools that go with nine calls in ten, or more, since they were added."""

    @cached_property
    def _fullest(self) -> Call:
        return max(self._showing(Gap.TOOLS), key=attrgetter("tools.tokens"))

    @cached_property
    def _loaded(self) -> list[Chain]:
        tools = self._fullest.tools
        return always_loaded(self._showing(Gap.TOOLS), tools) if tools else []

    def _elsewhere(self) -> Iterable[Call]:
        """Where a whole prompt is judged, the calls of it that other partitions report."""
        log, prompt = self._log, self._calls[0].prompt
        others = [call for call in log.prompts[prompt] if call.left_out]
        if not others or len(self._calls) < len(log.reported[prompt]):
            return ()
        return compress(others, Selection(log.catalog.settings).chooses(others))

    def _size(self, *links: Chain) -> int:
        return self._fullest.scaled(sum(link.block.tokens for link in links))

    @cached_property
    def loaded(self) -> int:
        """How many have their whole definition in the prompt."""
        return len(self._loaded)

    @cached_property
    def deferred(self) -> int:
        """How many are deferred."""
        return sum(block.deferred for block in self._fullest.tools)

    @cached_property
    def tokens(self) -> int:
        """The size of the loaded ones."""
        return self._size(*self._loaded)

    @cached_property
    def window_share(self) -> float:
        """That size as a share of the window; 0 where the window is unknown."""
        window = self._log.catalog.window(self._fullest)
        return self.tokens / window if window else 0.0

    @cached_property
    def replies(self) -> int:
        """How many replies show which tools are called, since the newest tool was added."""
        calls = since_added(self._showing(Gap.TOOLS), self._loaded)
        return sum(bool(call.reply and call.reply.blocks) for call in calls)

    @cached_property
    def can_defer(self) -> bool:
        """Whether the model and the API can load a tool on demand."""
        return can_defer(self._fullest, self._model(self._fullest))

    @cached_property
    def unused(self) -> Hits[UnusedToolFacts]:
        """Calls with loaded tools that no reply or history calls."""
        called = tools_called([*self._calls, *self._elsewhere()]) if self._loaded else set()
        links = [link for link in self._loaded if link.block.name not in called]
        if not links:
            return self._hits(())
        by_tool = ranking((link.block.name, self._size(link)) for link in links)
        by_server = ranking((name, self._size(k)) for k in links if (name := server_of(k.block)))
        places = (Place(self._fullest, "tools", link) for link in links[:NAMED])
        size = self._size(*links)
        names = {link.block.name for link in links}
        has_any = cache(lambda tools: any(block.name in names for block in tools))
        sizes = ((call, size) for call in self._showing(Gap.TOOLS) if has_any(call.tools))
        pairs = [(a.name, b.name) for a, b in twins(self._loaded) if not {a.name, b.name} <= called]
        return self._alike(sizes, UnusedToolFacts(len(links), by_tool, by_server, pairs), *places)

    @cached_property
    def unused_tokens(self) -> int:
        """The size of those tools, in one call."""
        return next((hit.tokens for hit in self.unused), 0)
