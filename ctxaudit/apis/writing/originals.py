"""What other requests sent, for an edit that puts into a request something that it lacks."""

from collections.abc import Hashable
from functools import reduce
from typing import Any

from ctxaudit.apis.api import Json
from ctxaudit.apis.registry import APIS
from ctxaudit.apis.settings import setting_path
from ctxaudit.trace import Call, Chain

# The options that are written as some other request spelled them.
COPIED = "tool_choice", "parallel_tools", "thinking", "effort", "verbosity", "output_format"


def held_by_server(call: Call) -> Chain:
    """The messages that are part of the call and not of its body."""
    held = call.messages
    while held.items > call.inherited:
        held = held.parent
    return held


class Originals:
    def __init__(self) -> None:
        # By a block's digest: a message as it was sent, and the block's position in it.
        self.messages: dict[int, tuple[Any, int]] = {}
        # By API, option and value: the field as it was sent.
        self.settings: dict[tuple[str, str, Hashable], Any] = {}

    def add(self, body: Json, call: Call) -> None:
        messages = iter(APIS[call.api].sections(body, "as sent").messages)
        message, position = None, 0
        for link in call.messages.since(held_by_server(call).depth):
            message, position = (next(messages), 0) if link.block.opens else (message, position + 1)
            self.messages[link.block.digest] = message, position
        for option in COPIED:
            field = reduce(_inside, setting_path(call.api, option).split("."), body)
            self.settings.setdefault((call.api, option, getattr(call.options, option)), field)


def _inside(node: Any, key: str) -> Any:
    return node.get(key) if isinstance(node, dict) else None
