"""What tools returned."""

from ctxaudit.trace import Block, Chain, Kind


def holds_result(block: Block) -> bool:
    """As text that can be cut."""
    is_text = block.kind in (Kind.TOOL_RESULT, Kind.DOCUMENT)
    return block.observed or (block.role == "tool" and is_text)


def is_result(link: Chain) -> bool:
    return link.is_result and holds_result(link.block)


def tool_of(link: Chain) -> str:
    """The name of the tool whose result ends the chain."""
    ref = link.block.ref
    asked = (k.block for k in link.back() if k.block.kind is Kind.TOOL_CALL)
    return next((block.name for block in asked if block.ref == ref), link.block.name or "a tool")
