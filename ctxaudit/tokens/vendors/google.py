"""Gemini and Gemma."""

import re
from typing import Any

from ctxaudit.tokens.encodings import encoder
from ctxaudit.tokens.framed import Frame, Framed
from ctxaudit.tokens.images import Flat, Formula, gemini_crops, gemini_levels, gemini_tiles
from ctxaudit.tokens.schemas import literal, reduced
from ctxaudit.tokens.vendors import python
from ctxaudit.trace import Part

_KEYWORDS = ("type", "description", "enum", "properties", "items", "required", "anyOf", "any_of")
# Where Gemini cuts and o200k_base does not: within a number, and after punctuation.
_NUMBERS = re.compile("[0-9][0-9][0-9]?")
_JOINS = re.compile(r"[!-/:-@\[-`{-~](?:\n|(?<=\w.)[A-Za-z])")
_WORDS = re.compile(r'[^\s{}\[\]":,]+')


def estimate(text: str) -> int:
    digits = _NUMBERS.findall(text)
    cuts = sum(map(len, digits)) - len(digits) + len(_JOINS.findall(text))
    return encoder("o200k_base")(text) + cuts


class Gemini(Framed):
    """Gemini 3 and later see a tool as JSON with bare keys, and a token for each quote."""

    def tool(self, tool: dict[str, Any]) -> int:
        schema = reduced(tool["parameters"], (*_KEYWORDS, "title"))
        shown = {"name": tool["name"], "description": tool["description"], "parameters": schema}
        pieces = _bare(shown).split("\0")
        return sum(map(self.tokenize, pieces)) + len(pieces) - 1

    def tool_result(self, part: Part) -> int:
        return self.tokenize(part.name) + self.tokenize(part.text)


class Gemini25(Gemini):
    def tool(self, tool: dict[str, Any]) -> int:
        return self.tokenize(python.function(tool))


class Gemini2(Gemini):
    """Bills the words of a tool, and none of its syntax."""

    def tool(self, tool: dict[str, Any]) -> int:
        schema = reduced(tool["parameters"], _KEYWORDS)
        strings = _bare([tool["name"], tool["description"], schema]).split("\0")[1::2]
        return sum(map(self.tokenize, strings))

    def tool_call(self, part: Part) -> int:
        return self.tokenize(" ".join([part.name, *_WORDS.findall(part.text)]))

    def tool_result(self, part: Part) -> int:
        return self.tool_call(part)


def _bare(value: object) -> str:
    """With a NUL for each quote."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_bare(item)}" for key, item in value.items() if item) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_bare, value))}]"
    return f"\0{value}\0" if isinstance(value, str) else literal(value)


_FRAME = Frame(system=1, user=1, assistant=1, call=5, result=4, reply=0)
_BARE = Frame(system=0, user=0, assistant=0, reply=0)
GENERATIONS: dict[str, tuple[type[Gemini], Frame, Formula]] = {
    "gemini-1": (Gemini2, _BARE, Flat(259)),
    r"gemini-2\.0": (Gemini2, _BARE, gemini_crops),
    r"gemini-2\.5": (Gemini25, _FRAME._replace(tool=1), gemini_tiles),
    "gemma": (Gemini, Frame(5, 5, 5, call=5, result=4, reply=8), Flat(258)),
    "": (Gemini, _FRAME, gemini_levels),
}
