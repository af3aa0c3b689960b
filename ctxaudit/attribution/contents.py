"""What a chain holds between any two of its tokens, without a walk along it."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.trace import Chain, Kind

UNNAMED = "unnamed tool"


class Origin(NamedTuple):
    """Where some tokens come from."""

    zone: str
    tool: str | None = None


class Contents:
    """An index of one chain. It follows a conversation, at the cost of what each call adds."""

    def __init__(self, section: str, *, names_tools: bool) -> None:
        self._section, self._names_tools = section, names_tools
        self._links: list[tuple[int, list[Origin]]] = []  # each one's digest, and what it added
        # For each origin, where each of its runs ends, and its tokens before and after each run.
        self._runs: dict[Origin, tuple[list[int], list[int]]] = {}
        self._tools: dict[str, str] = {}  # by the id of the call to it

    def follow(self, chain: Chain) -> int:
        """Becomes the index of this chain. Gives the tokens that it shares with the last one."""
        links, fresh = self._links, []
        while chain.depth > len(links) or (
            chain.depth and links[chain.depth - 1][0] != chain.digest
        ):
            fresh.append(chain)
            chain = chain.parent
        while len(links) > chain.depth:
            for origin in links.pop()[1]:
                for column in self._runs[origin]:
                    column.pop()
        for link in reversed(fresh):
            self._add(link)
        return chain.tokens

    def between(self, start: float, end: float) -> Iterator[tuple[Origin, float]]:
        for origin, (ends, totals) in self._runs.items():
            if ends and ends[-1] > start:
                earlier = _before(start, ends, totals) if start else 0
                until = totals[-1] if ends[-1] <= end else _before(end, ends, totals)
                if tokens := until - earlier:
                    yield origin, tokens

    def _add(self, link: Chain) -> None:
        retrieved = link.tally.retrieved - link.parent.tally.retrieved
        memory = link.tally.memory - link.parent.tally.memory
        said = "tool_results" if link.is_result else "history"
        own = said if self._section == "messages" else self._section
        sizes = {
            own: link.block.tokens - retrieved - memory,
            "memory": memory,
            "retrieved": retrieved,
        }
        tool, position, added = self._tool(link), link.parent.tokens, []
        for zone, size in sizes.items():
            if size > 0:
                position += size
                added.append(origin := Origin(zone, tool))
                ends, totals = self._runs.setdefault(origin, ([], [0]))
                ends.append(position)
                totals.append(totals[-1] + size)
        self._links.append((link.digest, added))

    def _tool(self, link: Chain) -> str | None:
        """The tool whose result the block is. Arguments and definitions have rows of their own."""
        block = link.block
        if not self._names_tools:
            return None
        if self._section == "tools":
            server = block.name.split("__")[1] if block.name.startswith("mcp__") else ""
            return f"{server or 'tool'} (definitions)"
        if block.kind is Kind.TOOL_CALL:
            self._tools[block.ref] = self._tools[""] = block.name  # for a result that has no id
            return f"{block.name or UNNAMED} (arguments)"
        if link.is_result:
            named = block.name if block.kind is Kind.TOOL_RESULT else ""
            return named or self._tools.get(block.ref) or UNNAMED
        return None


def _before(position: float, ends: list[int], totals: list[int]) -> float:
    run = bisect_left(ends, position)
    if run == len(ends):
        return totals[-1]
    within = totals[run + 1] - (ends[run] - position)
    return within if within > totals[run] else totals[run]
