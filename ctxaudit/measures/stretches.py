"""Where the text of each zone lies in a call."""

from typing import Literal, NamedTuple

from ctxaudit.layout.spans import own_spans
from ctxaudit.trace import Block, Call, Chain, Span

Zone = Literal["system", "tools", "memory", "retrieved", "history", "tool_results", "query"]


class Stretch(NamedTuple):
    """In a chain past its first `after` blocks, the text of one sort."""

    section: str
    chain: Chain
    sort: str  # memory, retrieved, or else the role whose own text it is
    after: int = 0


def stretches(call: Call, zone: Zone) -> list[Stretch]:
    """They follow `Call.zones`: what was retrieved for earlier turns is history by now."""
    system, messages, earlier = call.system, call.messages, call.messages.turn
    match zone:
        case "tools":
            return [Stretch("tools", call.tools, "")]
        case "system" | "memory":
            return [Stretch("system", system, zone), Stretch("messages", messages, zone)]
        case "retrieved":
            return [
                Stretch("system", system, zone),
                Stretch("messages", messages, zone, earlier.depth),
            ]
        case "tool_results":
            return [Stretch("messages", messages, "tool")]
        case "query":
            return [Stretch("messages", messages, "user", earlier.depth)]
        case "history":
            said = [Stretch("messages", earlier, sort) for sort in ("user", "retrieved")]
            return [*said, Stretch("messages", messages, "assistant")]
    raise ValueError(f"there is no zone '{zone}'")


def spans(block: Block, sort: str) -> list[Span]:
    layout = block.layout
    if sort in ("memory", "retrieved"):
        return list(getattr(layout, sort)) if layout else []
    return own_spans(block) if block.role == sort and not block.deferred else []
