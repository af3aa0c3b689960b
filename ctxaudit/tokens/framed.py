"""A prompt as its texts, plus the tokens that a provider wraps them in."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ctxaudit.tokens.encodings import TextCounter
from ctxaudit.tokens.images import Formula
from ctxaudit.tokens.schemas import literal
from ctxaudit.trace import Block, Call, Chain, Count, Kind, Options, Part, folding
from ctxaudit.trace.json_values import loads

_BOOKKEEPING = re.compile(r"type|execution|(\w+_)?id")
_TEXT = Kind.TEXT


class Frame(NamedTuple):
    """Tokens around each thing in a prompt, beyond its text."""

    system: int = 4  # a message of each role
    user: int = 4
    assistant: int = 4
    call: int = 0  # a tool call
    further_call: int = 0  # more for one that does not open its message
    result: int = 0
    further_result: int = 0
    tool: int = 0  # a tool definition
    tools: int = 0  # the hidden prompt that introduces the tools
    forced: int = 0  # more when a tool must be called
    serial: int = 0  # more again when just one may be
    one_at_most: int = 0  # more when a tool need not be called, and just one may be
    deferring: int = 0  # more when some tools are deferred
    output_format: int = 0  # the hidden prompt around an output schema
    thinking: int = 0  # the hidden prompt that turns thinking on
    reply: int = 3
    document: int = 0
    # Estimates of what the body does not show:
    citing: int = 0  # the hidden prompt that asks for citations
    seal: int = 0  # an item of encrypted reasoning
    sealed: int = 0  # more for each 1,000 characters of its ciphertext, beyond the envelope


@dataclass(eq=False)
class Framed:
    """Counts for a model that sees its tools as JSON. Subclasses render them otherwise."""

    method: str
    tokenize: TextCounter
    frame: Frame
    image: Formula
    keeps_thinking: bool
    exact: bool = False

    def __post_init__(self) -> None:
        self._settings = lru_cache(256)(self.settings)
        self._deferral = lru_cache(256)(self.deferral)

    def text(self, text: str) -> int:
        return self.tokenize(text)

    def part(self, part: Part) -> int:
        is_plain = part.kind is _TEXT and not part.name
        tokens = self.tokenize(part.text) if is_plain else self.content(part)
        return tokens + self._opening(part.role) if part.opens else tokens

    def call(self, call: Call, body: dict[str, Any] | None = None) -> Count:
        head = self.head(call)
        tail = self.frame.reply
        if not self.keeps_thinking:
            tail -= call.messages.turn.tally.thinking
        if call.tools.depth and (loading := _loading(call.tools)):
            hidden, loaded = self._deferral(call.tools, loading(call.messages))
            head, tail = head + hidden, tail + loaded
        unseen = call.tools.tally.unseen or call.messages.tally.unseen
        return Count(self.method, self.exact and not unseen, head, tail)

    def head(self, call: Call) -> int:
        return self._settings(call.options, call.tools.depth > 0)

    def settings(self, options: Options, has_tools: bool) -> int:
        """The hidden prompts that a request's options bring in."""
        frame, hidden = self.frame, 0
        if has_tools:
            mode, _, name = options.tool_choice.partition(":")
            hidden += frame.tools + (self.forcing(name) if mode in ("any", "tool") else 0)
        wanted = json.loads(options.output_format or "{}")
        return hidden + (self.output_format(wanted) if "schema" in wanted else 0)

    def deferral(self, tools: Chain, loading: frozenset[Block]) -> tuple[int, int]:
        """What deferred tools add to the head, and to the tail once they are loaded by name."""
        names = {block.name for block in loading if not block.length}
        loaded = (block.part for block in tools if block.deferred and block.name in names)
        return self.frame.deferring, sum(self.content(p._replace(deferred=False)) for p in loaded)

    def content(self, part: Part) -> int:
        frame = self.frame
        match part.kind:  # the most frequent first
            case Kind.TOOL_RESULT:
                further = 0 if part.opens else frame.further_result
                return self.tool_result(part) + frame.result + further
            case Kind.TOOL_CALL:
                return self.tool_call(part) + frame.call + (0 if part.opens else frame.further_call)
            case Kind.TOOL:
                tool = definition(part)
                return self.deferred_tool(tool) if part.deferred else self.tool(tool) + frame.tool
            case Kind.BUILTIN_TOOL:
                return 0 if part.deferred else self.builtin_tool(part)
            case Kind.TOOL_REFERENCE if part.text:
                return self.tool(definition(part)) + frame.tool
            case Kind.OTHER:
                return self.tool_call(part._replace(text=_payload(part))) + frame.call
            case Kind.MEDIA:
                return self.image(part.media) if part.media and part.media.type == "image" else 0
        named = self.tokenize(part.text) + (self.tokenize(part.name) + 1 if part.name else 0)
        return named + (frame.document if part.kind is Kind.DOCUMENT else 0)

    def tool(self, tool: dict[str, Any]) -> int:
        return self.tokenize(literal(tool))

    def deferred_tool(self, tool: dict[str, Any]) -> int:
        return 0

    def builtin_tool(self, part: Part) -> int:
        """Its definition is the provider's: logged usage gives its size."""
        return 0

    def tool_call(self, part: Part) -> int:
        return self.tokenize(part.name) + self.tokenize(part.text)

    def tool_result(self, part: Part) -> int:
        return self.tokenize(part.text)

    def forcing(self, name: str) -> int:
        """What it adds to demand a tool, which may be named."""
        return self.frame.forced

    def output_format(self, wanted: dict[str, Any]) -> int:
        """Most servers enforce a schema as they decode, and never show it to the model."""
        return 0

    def _opening(self, role: str) -> int:
        if role == "assistant":
            return self.frame.assistant
        return self.frame.system if role == "system" else self.frame.user if role else 0


def fields(part: Part) -> dict[str, Any]:
    """The object in a part's text. Free text, such as a custom tool takes, is one field."""
    try:
        given = loads(part.text)
    except (ValueError, RecursionError):
        given = None
    return given if isinstance(given, dict) else {"input": part.text}


def definition(tool: Part) -> dict[str, Any]:
    return {"name": tool.name, "description": "", "parameters": {}} | fields(tool)


def _payload(item: Part) -> str:
    """An item of a kind that we do not know, without the fields that only the API reads."""
    shown = {key: value for key, value in fields(item).items() if not _BOOKKEEPING.fullmatch(key)}
    return literal(shown, separators=(",", ":"))


@lru_cache(64)
def _loading(tools: Chain) -> Callable[[Chain], frozenset[Block]] | None:
    """Finds the blocks of a history that load tools, if any tool is deferred."""

    def add(found: frozenset[Block], link: Chain) -> frozenset[Block]:
        loads = link.block.kind in (Kind.TOOL_REFERENCE, Kind.TOOL)
        return found | {link.block} if loads else found

    return folding(add, frozenset()) if any(block.deferred for block in tools) else None
