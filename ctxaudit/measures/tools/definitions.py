"""Tool definitions: how many are loaded, and which are ever called."""

import re
from collections import Counter
from functools import cached_property

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.analysis.resent import SHOWN, ranking
from ctxaudit.analysis.tools.definitions import can_defer, is_loaded, tools_called
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import EMPTY, Block, Call, Chain, Gap

# A tool that goes with this share of the calls is not chosen for the request.
ALWAYS = 0.9
_SERVER = re.compile(r"(?:mcp__)?(.+?)(?:__|[./:])|mcp[_-]([^_]+)_")


class Tools(MeasureGroup):
    """The tools that go with nine calls in ten, or more."""

    @cached_property
    def _shown(self) -> list[Call]:
        calls = [call for call in self._calls if Gap.TOOLS not in call.gaps]
        if not calls:
            raise NotShown(Gap.TOOLS)
        return calls

    @cached_property
    def _fullest(self) -> Call:
        return max(self._shown, key=lambda call: call.tools.tokens)

    @cached_property
    def _loaded(self) -> list[Chain]:
        """Largest first."""
        sends: Counter[str] = Counter()
        for tools, calls in Counter(call.tools for call in self._shown).items():
            sends.update({block.name: calls for block in tools if is_loaded(block)})
        links = [
            link
            for link in self._fullest.tools.since(0)
            if is_loaded(link.block) and sends[link.block.name] >= ALWAYS * len(self._shown)
        ]
        return sorted(links, key=lambda link: -link.block.tokens)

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
        """How many replies show which tools are called."""
        return sum(bool(call.reply and call.reply.blocks) for call in self._shown)

    @cached_property
    def can_defer(self) -> bool:
        """Whether the model and the API can load a tool on demand."""
        return can_defer(self._fullest, self._model(self._fullest))

    @cached_property
    def unused(self) -> Hits:
        """Calls that carry loaded tools which no reply or history calls. Facts: `count`, and the
        largest in `by_tool` and `by_server` (names with tokens).
        """
        called = tools_called(self._calls) if self._loaded else set()
        links = [link for link in self._loaded if link.block.name not in called]
        sizes = [(link.block, self._size(link)) for link in links]
        facts = {
            "count": len(links),
            "by_tool": ranking((block.name, size) for block, size in sizes),
            "by_server": ranking((name, size) for b, size in sizes if (name := _server(b))),
        }
        places = tuple(Place(self._fullest, "tools", link) for link in links[:SHOWN])
        size = self._size(*links)
        calls = [call for call in self._shown if links and call.tools is not EMPTY]
        return self._hits(Hit(call, size, places, facts) for call in calls)

    @cached_property
    def unused_tokens(self) -> int:
        """The size of those tools, in one call."""
        return next((hit.tokens for hit in self.unused), 0)


def _server(tool: Block) -> str:
    """Its namespace, or the MCP server in mcp__github__x, github.x or mcp_github_x."""
    found = _SERVER.match(tool.name)
    return tool.ref or (found[1] or found[2] if found else "")
