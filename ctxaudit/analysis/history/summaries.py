"""Calls that only condense a conversation or its sources, and a cheaper model for them."""

import re
from functools import lru_cache

from ctxaudit.catalog import Catalog
from ctxaudit.layout.spans import both_ends
from ctxaudit.trace import Block, Call, Kind

_ENDS = 400  # characters at each end of a text, where an instruction would be
_CONDENSE = re.compile(
    r"(?:^|[.:>\n]\s*|please |task is to |job is to |progressively |tasked with |you )"
    r"(?:summari[sz](?:e|ing)|condense|compact|compress|distill"
    r"|(?:create|write|produce|provide|generate) an? (?:\w+,? ){0,3}summary (?:of|about))"
    r" (?:\w+ ){0,4}(?:conversations?|chat|dialog(?:ue)?|history(?! of)|(?:earlier|older) messages"
    r"|tool (?:output|result)s?|retrieved \w+)\b"
    r"|following conversation,? and (?:create|write|produce) an? (?:\w+ ){0,2}summary"
    r"|context checkpoint compaction|relevant context from the conversation history"
    r"|extract any part of the context \W?as is\W? that is relevant"
)
_HINTS = "summar", "condense", "compact", "compress", "distill", "extract "


def condenses(call: Call) -> bool:
    """Whether its latest message, or the system prompt of a one-turn call, asks for that."""
    messages = call.messages
    if not messages or messages.block.role != "user":
        return False
    is_only_job = messages.turns == 1 and call.system and not call.tools
    return _asks(messages.block) or bool(is_only_job and _asks(call.system.block))


@lru_cache(256)
def _asks(block: Block) -> bool:
    text = block.text if block.kind is Kind.TEXT else ""
    text = both_ends(text, _ENDS).lower()
    return any(hint in text for hint in _HINTS) and bool(_CONDENSE.search(text))


def on_cheaper_model(call: Call, catalog: Catalog) -> Call:
    """The same call where the vendor has no small model, or the prompt would not fit it."""
    name = catalog.of(call).cheaper
    window = catalog.model(name, call.host).window if name else None
    if not (name and window) or call.input_tokens + call.reply_tokens > window:
        return call
    return call._replace(model=name)
