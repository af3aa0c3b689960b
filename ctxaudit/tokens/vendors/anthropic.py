"""Claude, on any host."""

from typing import Any

from ctxaudit.tokens.framed import Frame, Framed, fields
from ctxaudit.tokens.images import ClaudePatches
from ctxaudit.tokens.patterns import lookup
from ctxaudit.tokens.schemas import literal
from ctxaudit.trace import Kind, Options, Part

_CLAUDE_3 = Frame(
    system=0,
    user=3,
    assistant=3,
    call=18,
    result=18,
    further_result=29,
    tool=1,
    output_format=82,
    thinking=29,
    reply=4,
    document=35,
    citing=538,
)
_CLAUDE_4_5 = _CLAUDE_3._replace(tools=496, forced=92, serial=3, one_at_most=-208)
_CLAUDE_5 = Frame(
    system=1,
    user=2,
    assistant=2,
    call=9,
    result=9,
    tool=1,
    tools=286,
    forced=120,
    deferring=99,
    output_format=118,
    thinking=29,
    reply=4,
    document=36,
    citing=757,
)
# `tools` and `forced` are the sizes in Anthropic's price list.
FRAMES = {
    "claude-3-opus": _CLAUDE_3._replace(tools=530, forced=-249),
    "claude-3-sonnet": _CLAUDE_3._replace(tools=159, forced=76),
    "claude-3-haiku": _CLAUDE_3._replace(tools=264, forced=76),
    "claude-3-5-haiku": _CLAUDE_3._replace(tools=264, forced=91),
    "claude-3-5-sonnet": _CLAUDE_3._replace(tools=294, forced=-33),
    r"claude-[23]|claude-\w+-4(-1)?$": _CLAUDE_3._replace(tools=313, forced=2, serial=-42),
    r"claude-\w+-4-5": _CLAUDE_4_5,
    r"claude-\w+-4-6": _CLAUDE_4_5._replace(system=1, tools=497),
    "claude-opus-4-7": _CLAUDE_5._replace(reply=9, tools=675, forced=129),
    "claude-opus-4-8": _CLAUDE_5._replace(tools=290),
    "claude-sonnet-5$": _CLAUDE_5._replace(tools=354),
    "": _CLAUDE_5,
}
IMAGES = {
    "claude": ClaudePatches(edge=1568, budget=1568),
    "claude-4.7": ClaudePatches(edge=2576, budget=4784),
}
# The tools whose size is the same on every call. The others bring in what the server finds.
BUILTIN_TOOLS = {"bash": 245, "text_editor": 700, "memory": 1068, "tool_search": 200, "": 0}


class Claude(Framed):
    def settings(self, options: Options, has_tools: bool) -> int:
        frame, thinking = self.frame, options.thinking or ""
        has_budget = '"enabled"' in thinking or "max_tokens" in thinking
        is_forced = has_tools and options.tool_choice not in ("auto", "none")
        extra = has_budget * frame.thinking
        if has_tools and options.parallel_tools is False:
            extra += frame.serial if is_forced else frame.one_at_most
        return super().settings(options, has_tools) + extra

    def part(self, part: Part) -> int:
        is_empty_system = part.role == "system" and part.kind is Kind.TEXT and not part.text
        return 0 if is_empty_system else super().part(part)

    def tool(self, tool: dict[str, Any]) -> int:
        shown = {key: tool[key] for key in sorted(tool) if tool[key] and key != "strict"}
        return self.tokenize(f"<function>{literal(shown)}</function>\n")

    def builtin_tool(self, part: Part) -> int:
        return lookup(BUILTIN_TOOLS, str(fields(part).get("type")))

    def tool_call(self, part: Part) -> int:
        written = "".join(
            f'<parameter name="{name}">{value if isinstance(value, str) else literal(value)}'
            "</parameter>\n"
            for name, value in fields(part).items()
        )
        invocation = f'<invoke name="{part.name}">\n{written}</invoke>\n'
        return self.tokenize(invocation)

    def forcing(self, name: str) -> int:
        return self.frame.forced + (self.tokenize(name) + 2 if name else 0)

    def output_format(self, wanted: dict[str, Any]) -> int:
        return self.tokenize(literal(wanted["schema"], indent=2)) + self.frame.output_format
