"""GPT and the o-series."""

import json
from functools import lru_cache
from typing import Any

from ctxaudit.tokens.framed import Frame, Framed
from ctxaudit.tokens.images import Formula, Patches, Tiles
from ctxaudit.tokens.schemas import literal, reduced
from ctxaudit.tokens.vendors import typescript
from ctxaudit.trace import Block, Call, Kind, Part

_GPT_4 = Frame(call=3, further_call=6, result=2, tools=12, forced=7, output_format=4)
_GPT_5 = Frame(assistant=6, call=5, result=5, tools=94, reply=2)
_OPEN = _GPT_5._replace(call=7, tools=16, reply=64)
CHAT = {
    "gpt-oss": _OPEN,
    r"gpt-[34]|chatgpt|gpt-audio|computer": _GPT_4,
    r"o\d|codex": _GPT_4._replace(tools=13, reply=2),
    "": _GPT_5,
}
RESPONSES = {
    "gpt-oss": _OPEN,
    r"gpt-[34]|chatgpt|computer": _GPT_4._replace(call=4, tools=10, output_format=1),
    "": _GPT_5._replace(tools=16),
}
_WHOLE = 30_000  # patches; a larger image is rejected
IMAGES: dict[str, Formula] = {
    "gpt-4o-mini": Tiles(2833, 5667),
    r"gpt-4\.1-mini": Patches(1.62),
    r"gpt-4\.1-nano": Patches(2.46),
    "o4-mini": Patches(1.72),
    "gpt-4|chatgpt|computer": Tiles(85, 170),
    r"o\d": Tiles(75, 150),
    "gpt-5-nano": Patches(1.5),
    r"gpt-5(\.[14])?-(codex-)?(mini|nano)": Patches(1.2),
    r"gpt-5(\.1)?(-|$)": Tiles(70, 140),
    r"gpt-5\.[23]": Patches(1.2, auto=6144, high=6144, original=6144),
    r"gpt-5\.4": Patches(1.2, auto=2500, high=2500, original=10_000),
    r"gpt-5\.5": Patches(1.2, auto=10_000, high=2500, original=10_000),
    "": Patches(1.2, auto=_WHOLE, high=2500, original=_WHOLE),
}
# Hidden prompts: for tool search on the server and in the client, for each tool that can be found,
# and for tools that are added in the middle of a conversation.
HOSTED_SEARCH, CLIENT_SEARCH, SEARCHABLE, ADDED_TOOLS = 40, 20, 20, 94


class Gpt(Framed):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._gap_after = lru_cache(256)(self._gap)

    def head(self, call: Call) -> int:
        hidden = super().head(call)
        if not hidden or call.api == "openai-responses":
            return hidden
        # Tools and formats are appended to the system message, or else get one of their own.
        return hidden + (self._gap_after(call.system.block) if call.system else self.frame.system)

    def content(self, part: Part) -> int:
        if part.kind is Kind.THINKING and part.unseen:
            return 0  # the model reads the encrypted reasoning, and not its summary
        is_added = part.kind is Kind.TOOL and part.opens and bool(part.role)
        return super().content(part) + is_added * ADDED_TOOLS

    def tool(self, tool: dict[str, Any]) -> int:
        # The end of the last declaration and the start of a comment make one token.
        return self.tokenize(f";\n\n{typescript.declaration(tool)}")

    def deferred_tool(self, tool: dict[str, Any]) -> int:
        return self.tool(tool | {"parameters": {}}) + SEARCHABLE

    def builtin_tool(self, part: Part) -> int:
        if part.name != "tool_search":
            return 0
        given = {"name": part.name, "description": "", "parameters": {}} | json.loads(part.text)
        is_hosted = given.get("execution") != "client"
        return self.tool(given) + (HOSTED_SEARCH if is_hosted else CLIENT_SEARCH)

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

    def _gap(self, system: Block) -> int:
        """A blank line is free after punctuation."""
        end = system.text[-16:]
        return self.tokenize(f"{end}\n\n") - self.tokenize(end)
