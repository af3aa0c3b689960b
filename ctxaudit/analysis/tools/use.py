"""The input that each tool accounts for, over a whole log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.resent import times_sent
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.trace import Call, Chain, Kind


@dataclass
class ToolUse:
    """Tokens are counted each time that they are sent."""

    definition: float = 0
    arguments: float = 0
    results: float = 0
    uses: set[tuple[str, int]] = field(default_factory=set)

    @property
    def tokens(self) -> float:
        return self.definition + self.arguments + self.results


def tool_use(log: Log) -> dict[str, ToolUse]:
    """By name, the most tokens first."""
    served = [call for call in log.trace.calls if not call.rejected]
    tools: dict[str, ToolUse] = defaultdict(ToolUse)
    for link, tokens in _sent(served, "tools"):
        tools[link.block.name].definition += tokens
    using = (c for c in served if c.messages.tally.results or c.messages.tally.retrieved)
    for link, tokens in _sent(using, "messages"):
        block = link.block
        if block.kind is Kind.TOOL_CALL:
            tools[block.name].arguments += tokens
            tools[block.name].uses.add((block.ref, block.meaning))
        elif block.role == "tool":
            is_named = block.kind is Kind.TOOL_RESULT and block.name
            tools[block.name if is_named else tool_of(link)].results += tokens
    return dict(sorted(tools.items(), key=lambda tool: (-tool[1].tokens, tool[0])))


def _sent(calls: Iterable[Call], section: str) -> Iterator[tuple[Chain, float]]:
    for link, _, sends in times_sent(calls, section, each=lambda call: call.counted.scale):
        yield link, link.block.tokens * sends
