"""Where in its request a block lies."""

from ctxaudit.apis.registry import APIS
from ctxaudit.trace import Call, Chain, Kind


def path_of(call: Call, section: str, link: Chain) -> str:
    """The JSON path, in the request, of a link of the call's `tools`, `system` or `messages`."""
    terms = APIS[call.api].terms
    field: str = getattr(terms, section)
    if not link.depth:
        return field
    block, index = link.block, link.items - 1
    is_interaction = call.api == "gemini-interactions"
    if is_interaction and section == "system":
        return field
    if section == "messages":
        index -= call.inherited
        if index < 0:
            return f"previous_{'interaction' if is_interaction else 'response'}_id"
    if call.api == "gemini" and section == "system":
        return block.slot.lstrip(".") or field
    if call.api == "bedrock" and section != "messages":
        index += len(link.parent.markers())  # each cache point is an element of its own
    if call.options.instructions and section == "system":
        if index == 0:
            return "instructions"
        index -= 1
    if section == "messages" and terms.system == terms.messages and not call.inherited:
        index += call.system.items - call.options.instructions
    is_string = block.kind is Kind.TEXT and block.length and not block.slot and index == 0
    if is_string and call.api != "bedrock":
        return field
    return f"{field}[{index}]{block.slot.removesuffix('.text')}"
