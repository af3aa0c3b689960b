"""GPT and the o-series."""

from functools import lru_cache
from typing import Any

from ctxaudit.tokens.framed import Frame, Framed, definition, fields
from ctxaudit.tokens.images import Formula, Patches, Tiles
from ctxaudit.tokens.schemas import literal, reduced
from ctxaudit.tokens.vendors import typescript
from ctxaudit.trace import Block, Call, Chain, Kind, Part

_WHOLE = 30_000  # patches; a larger image is rejected
IMAGES: dict[str, Formula] = {
    "gpt-4o-mini": Tiles(2833, 5667),
    r"gpt-4\.1-mini": Patches(1.62),
    r"gpt-4\.1-nano": Patches(2.46),
    "o4-mini": Patches(1.72),
    "gpt-4|chatgpt|computer": Tiles(85, 170),
    r"o\d": Tiles(75, 150),
    "gpt-5-nano": Patches(1.5),
    r"gpt-5(\.1-codex)?-mini": Patches(1.2),
    r"gpt-5(\.1)?(-|$)": Tiles(70, 140),
    r"gpt-5\.[23]": Patches(1.2, auto=6144, high=6144, original=6144),
    r"gpt-5\.4": Patches(1.2, auto=2500, high=2500, original=10_000),
    r"gpt-5\.5": Patches(1.2, auto=10_000, high=2500, original=10_000),
    "": Patches(1.2, auto=_WHOLE, high=2500, original=_WHOLE),
}
SEARCH = 30  # around the tool search's own definition
HOSTED_SEARCH = 285  # the hidden prompt of a tool search that runs on the server
FIRST_SEARCH = 165  # the search itself, which is billed to the call that runs it
NAMESPACE = 20  # around a deferred tool, where it is listed and where it is loaded
ADDED_TOOLS = 90  # around tools that enter in the middle of a conversation


class Gpt(Framed):
    def deferral(self, tools: Chain, loading: frozenset[Block]) -> tuple[int, int]:
        deferred = [block for block in tools if block.deferred]
        searches = [block for block in tools if _is_search(block)]
        listed = sum(block.tokens for block in deferred)
        if {block.name for block in deferred} <= {block.name for block in loading}:
            return -listed - sum(block.tokens for block in searches), 0  # nothing is left to find
        if any(fields(block.part).get("execution") == "client" for block in searches):
            return -listed, 0  # the model is not told what there is to find
        # Until it has loaded a tool, a model most often searches for one.
        return (HOSTED_SEARCH, 0 if loading else FIRST_SEARCH) if searches else (0, 0)

    def content(self, part: Part) -> int:
        if part.kind is Kind.THINKING and part.unseen:
            return 0  # the model reads the encrypted reasoning, and not its summary
        is_loaded = part.kind is Kind.TOOL_REFERENCE
        is_added = part.opens and (is_loaded or (part.kind is Kind.TOOL and part.role != ""))
        return super().content(part) + is_loaded * NAMESPACE + is_added * ADDED_TOOLS

    def tool(self, tool: dict[str, Any]) -> int:
        # The end of the last declaration and the start of a comment make one token.
        return self.tokenize(f";\n\n{typescript.declaration(tool)}")

    def deferred_tool(self, tool: dict[str, Any]) -> int:
        return self.tool(tool | {"parameters": {}}) + NAMESPACE

    def builtin_tool(self, part: Part) -> int:
        return self.tool(definition(part)) + SEARCH if _is_search(part) else 0

    def tool_call(self, part: Part) -> int:
        """The tool's name heads its result too."""
        return 2 * self.tokenize(part.name) + self.tokenize(part.text)

    def forcing(self, name: str) -> int:
        """The older models are handed the start of the call."""
        return self.frame.forced + self.tokenize(name) if name and self.frame.forced else 0

    def output_format(self, wanted: dict[str, Any]) -> int:
        keywords = *typescript.STRUCTURE, "$ref", "$defs", "definitions"
        schema = literal(reduced(wanted["schema"], keywords, inline=False), separators=(",", ":"))
        heading = f"# Response Formats\n\n## {wanted.get('name', '')}\n\n"
        return self.tokenize(heading + schema) + self.frame.output_format


class GptChat(Gpt):
    """Before GPT-5, Chat Completions appends tools and formats to the system message."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._gap_after = lru_cache(256)(self._gap)

    def head(self, call: Call) -> int:
        hidden = super().head(call)
        if hidden and call.system:
            return hidden + self._gap_after(call.system.block)
        return hidden + self.frame.system if hidden else 0

    def tool_call(self, part: Part) -> int:
        """Parallel calls share one message, and so do their results, with no name above each."""
        return super().tool_call(part) - (0 if part.opens else self.tokenize(part.name))

    def _gap(self, system: Block) -> int:
        """A blank line is free after punctuation."""
        end = system.text[-16:]
        return self.tokenize(f"{end}\n\n") - self.tokenize(end)


class GptResponses(Gpt):
    """Before GPT-5, Responses takes a demand for the only tool as naming it."""

    def head(self, call: Call) -> int:
        is_named = call.options.tool_choice == "any" and call.tools.depth == 1
        return super().head(call) + (self.forcing(call.tools.block.name) if is_named else 0)


def _is_search(tool: Block | Part) -> bool:
    return tool.kind is Kind.BUILTIN_TOOL and tool.name == "tool_search"


_GPT_4 = Frame(call=3, further_call=17, result=2, tools=12, forced=7, output_format=3)
_GPT_5 = Frame(assistant=6, call=5, result=5, tools=16, reply=2, seal=17, sealed=157)
_OPEN = _GPT_5._replace(call=7, tools=28, reply=64)
CHAT = {
    "gpt-oss": (Gpt, _OPEN),
    r"gpt-[34]|chatgpt|gpt-audio|computer": (GptChat, _GPT_4),
    r"o\d|codex": (GptChat, _GPT_4._replace(tools=13, reply=2)),
    "": (Gpt, _GPT_5._replace(tools=98, output_format=4)),
}
RESPONSES = {
    "gpt-oss": (Gpt, _OPEN),
    r"gpt-[34]|chatgpt|computer": (
        GptResponses,
        _GPT_4._replace(result=3, tools=10, output_format=1),
    ),
    "": (Gpt, _GPT_5),
}
