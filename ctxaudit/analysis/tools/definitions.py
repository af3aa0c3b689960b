"""Which tools are in the prompt, and which are ever called."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ctxaudit.apis.writing.writers import WRITERS
from ctxaudit.catalog import Model
from ctxaudit.trace import Block, Call, Chain, Kind, unvisited

# A tool that goes with this share of the calls is not chosen for the request.
ALWAYS = 0.9
SETTLED = 100  # calls, at least, that a tool which was added later is judged by
_TELLING_DESCRIPTION = 20  # characters
_SERVER = re.compile(r"(?:mcp__)?(.+?)(?:__|[./:])|mcp[_-]([^_]+)_")


def tools_called(calls: Sequence[Call]) -> set[str]:
    """The names that a reply or a history calls, or that a tool choice names."""
    return set[str]().union(*called_by_each(calls)) - {""}


def called_by_each(calls: Sequence[Call]) -> Iterator[list[str]]:
    """A history that several share counts for the first."""
    visited: set[Chain] = set()
    for call in calls:
        blocks = [link.block for link in unvisited(call.messages, visited)]
        blocks += call.reply.blocks if call.reply else ()
        named = call.options.tool_choice.partition(":")[2], *call.options.allowed_tools
        yield [*named, *[block.name for block in blocks if block.kind is Kind.TOOL_CALL]]


def can_defer(call: Call, model: Model) -> bool:
    return model.defers_tools and WRITERS[call.api].search_tool is not None


def is_loaded(block: Block) -> bool:
    """Whether it is a function whose whole definition is in the prompt."""
    return block.kind is Kind.TOOL and not block.deferred


def always_loaded(calls: Sequence[Call], tools: Chain) -> list[Chain]:
    """Those of the tools that nearly every call has loaded since they came, the largest first."""
    sends: Counter[str] = Counter()
    for listed, count in Counter(call.tools for call in calls).items():
        sends.update({block.name: count for block in listed if is_loaded(block)})
    fewest = min(SETTLED, len(calls))
    needed = {name: ALWAYS * max(age, fewest) for name, age in _ages(calls).items()}
    loaded = (link for link in tools.since(0) if is_loaded(link.block))
    usual = (link for link in loaded if sends[link.block.name] >= needed[link.block.name])
    return sorted(usual, key=lambda link: -link.block.tokens)


def since_added(calls: Sequence[Call], tools: Sequence[Chain]) -> Sequence[Call]:
    """The calls since the newest of the tools came, if that was not near the start."""
    ages = _ages(calls) if tools else {}
    age = min((ages[link.block.name] for link in tools), default=len(calls))
    return calls if age >= ALWAYS * len(calls) else calls[-age:]


def _ages(calls: Sequence[Call]) -> dict[str, int]:
    """By tool, how many calls were made from the first that has it on."""
    ages: dict[str, int] = {}
    for listed, age in {call.tools: n for n, call in enumerate(reversed(calls), 1)}.items():
        ages |= {block.name: max(age, ages.get(block.name, 0)) for block in listed}
    return ages


def twins(tools: Sequence[Chain]) -> list[tuple[Block, Block]]:
    """Each tool that has an earlier one's description and parameters, after that one."""
    first: dict[str, Block] = {}
    pairs = []
    for block in (link.block for link in tools):
        definition = json.loads(block.text) | {"name": ""}
        if len(definition.get("description") or "") >= _TELLING_DESCRIPTION:
            pairs.append((first.setdefault(json.dumps(definition, sort_keys=True), block), block))
    return [(original, block) for original, block in pairs if original is not block]


def server_of(tool: Block) -> str:
    """Its namespace, or the MCP server in mcp__github__x, github.x or mcp_github_x."""
    found = _SERVER.match(tool.name)
    return tool.ref or (found[1] or found[2] if found else "")
