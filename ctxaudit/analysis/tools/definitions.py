"""Which tools are in the prompt, and which are ever called."""

from collections.abc import Sequence

from ctxaudit.apis.writing.writers import WRITERS
from ctxaudit.catalog import Model
from ctxaudit.trace import Block, Call, Chain, Kind, unvisited


def tools_called(calls: Sequence[Call]) -> set[str]:
    """The names that a reply or a history calls, or that a tool choice names."""
    visited: set[Chain] = set()
    names = {call.options.tool_choice.partition(":")[2] for call in calls}
    for call in calls:
        names.update(call.options.allowed_tools)
        blocks = [link.block for link in unvisited(call.messages, visited)]
        blocks += call.reply.blocks if call.reply else ()
        names.update(block.name for block in blocks if block.kind is Kind.TOOL_CALL)
    return names - {""}


def can_defer(call: Call, model: Model) -> bool:
    return model.defers_tools and WRITERS[call.api].search_tool is not None


def is_loaded(block: Block) -> bool:
    """Whether it is a function whose whole definition is in the prompt."""
    return block.kind is Kind.TOOL and not block.deferred
