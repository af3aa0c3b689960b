"""What tools returned."""

from ctxaudit.trace import Block, Chain, Kind

_TEXTS = Kind.TOOL_RESULT, Kind.DOCUMENT


def holds_result(block: Block) -> bool:
    """As text that can be cut."""
    return block.observed or (block.role == "tool" and block.kind in _TEXTS)


def is_result(link: Chain) -> bool:
    return link.is_result and holds_result(link.block)


def is_returned_image(link: Chain) -> bool:
    """Where a result cannot hold one, an agent sends its screenshot as the user's message."""
    block = link.block
    is_image = block.media is not None and block.media.type == "image"
    return is_image and block.role != "assistant" and (link.turns > 1 or link.asked is not link)


def tool_of(link: Chain) -> str:
    """The name of the tool whose result ends the chain."""
    ref = link.block.ref
    asked = (k.block for k in link.back() if k.block.ref == ref)
    return next((b.name for b in asked if b.kind is Kind.TOOL_CALL), link.block.name or "a tool")
