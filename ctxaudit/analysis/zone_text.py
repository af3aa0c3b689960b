"""Where the text of each zone lies in a call."""

from typing import Literal, NamedTuple

from ctxaudit.layout.spans import own_spans
from ctxaudit.trace import Block, Call, Chain, Span

Zone = Literal["system", "tools", "memory", "retrieved", "history", "tool_results", "query"]


class ZoneText(NamedTuple):
    """In a chain past its first `after` blocks, the text of one sort."""

    section: str
    chain: Chain
    sort: str  # memory, retrieved, or else the role whose own text it is
    after: int = 0


def zone_texts(call: Call, zone: Zone) -> list[ZoneText]:
    """They follow `Call.zones`: what was retrieved for earlier turns is history by now."""
    system, messages, earlier = call.system, call.messages, call.messages.turn
    match zone:
        case "tools":
            return [ZoneText("tools", call.tools, "")]
        case "system" | "memory":
            return [ZoneText("system", system, zone), ZoneText("messages", messages, zone)]
        case "retrieved":
            return [
                ZoneText("system", system, zone),
                ZoneText("messages", messages, zone, earlier.depth),
            ]
        case "tool_results":
            return [ZoneText("messages", messages, "tool")]
        case "query":
            return [ZoneText("messages", messages, "user", earlier.depth)]
        case "history":
            said = [ZoneText("messages", earlier, sort) for sort in ("user", "retrieved")]
            return [*said, ZoneText("messages", messages, "assistant")]
    raise ValueError(f"there is no zone '{zone}'")


def spans(block: Block, sort: str) -> list[Span]:
    layout = block.layout
    if sort in ("memory", "retrieved"):
        return list(getattr(layout, sort)) if layout else []
    return own_spans(block) if block.role == sort and not block.deferred else []
