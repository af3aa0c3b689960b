"""Text that is written in more tokens than it needs."""

import json
import re
from typing import NamedTuple

from ctxaudit.analysis.content.json_text import STRING, is_object, json_values, parsed, unescaped
from ctxaudit.tokens import Counter
from ctxaudit.trace import Block, Call, Kind

MIN_TOKENS = 50
DEEP = 5  # spaces before the average line; a flat list that is indented by two has under four
BILLED = 0.75  # of our count: under this, the model was not sent the text that the log shows

ESCAPES, ENTITIES = "\\u escapes", "HTML entities"
TWICE, INDENTED = "JSON encoded twice", "indented JSON"

_STRING = re.compile(STRING)
_STRING_OR_SPACE = re.compile(rf"{STRING}|\s+")
_INDENT = re.compile(r"\n[ \t]*")
_ENTITY = re.compile(r"&#(?:x([0-9A-Fa-f]{3,5})|(\d{3,6}));")
_NESTED = re.compile(r'"[\[{"](?:\\+n|[ \[{])*\\+"')
_INDENTED = r'(?:\r?\n|\\n)(?:[ \t]|\\t)+\\*["\[{]'
# Apart, since a pattern that opens with one plain character is searched for much faster.
_INDENTED_OBJECT, _INDENTED_LIST = re.compile(rf"\{{{_INDENTED}"), re.compile(rf"\[{_INDENTED}")


class PlainText(NamedTuple):
    text: str
    wastes: frozenset[str] = frozenset()  # what was undone

    @property
    def least_gain(self) -> float:
        """As a share of the block. Under it, these are a few accents and dashes in English."""
        return 0.2 if self.wastes <= {ESCAPES, ENTITIES} else 0.08


def is_billed_as_shown(call: Call) -> bool:
    """Not where a tracer escaped the text for its own log, or a chat template drops some."""
    return call.counted.scale >= BILLED


def plainly(block: Block) -> PlainText | None:
    """The same content without its wasteful encodings. None where it has none."""
    if block.tokens < MIN_TOKENS:
        return None
    if block.kind is Kind.TOOL_CALL:
        # Its strings are the model's own: a file to write may well hold JSON, or an escape.
        is_escaped = "\\u" in (text := block.text) and "\\\\u" not in text
        plain = PlainText(unescaped(text), frozenset({ESCAPES})) if is_escaped else None
    elif block.role == "assistant" or block.kind not in (Kind.TEXT, Kind.TOOL_RESULT):
        return None
    else:
        plain = _Rewriter().of(block, text) if _is_suspect(text := block.text) else None
    return plain if plain and plain.wastes and len(plain.text) < block.length else None


def wasted_tokens(block: Block, counter: Counter) -> int:
    plain = plainly(block)
    saved = block.tokens - counter.part(block.rewritten(plain.text)) if plain else 0
    return saved if plain and saved >= plain.least_gain * block.tokens else 0


class _Rewriter:
    """Works on the text and not on parsed values, so that numbers stay as they are written."""

    def __init__(self) -> None:
        self._wastes: set[str] = set()

    def of(self, block: Block, text: str) -> PlainText:
        text = _STRING.sub(self._quoted, text) if is_object(block) else self._plain(text)
        return PlainText(text, frozenset(self._wastes))

    def _quoted(self, string: re.Match[str]) -> str:
        inner = parsed(string[0]) or ""
        plain = self._plain(inner)
        return string[0] if plain == inner else json.dumps(plain, ensure_ascii=False)

    def _plain(self, text: str) -> str:
        for (start, end), _ in reversed(list(json_values(text))):
            text = text[:start] + self._json(text[start:end]) + text[end:]
        text = self._noting(ESCAPES, text, unescaped(text))
        return self._noting(ENTITIES, text, _ENTITY.sub(_character, text))

    def _json(self, text: str) -> str:
        indents = _INDENT.findall(text)
        is_deep = len("".join(indents).expandtabs(4)) > (DEEP + 1) * len(indents)

        def token(found: re.Match[str]) -> str:
            if not found[0].startswith('"'):
                return self._noting(INDENTED, found[0], "" if is_deep else found[0])
            inner = parsed(found[0]) if _NESTED.match(found[0]) else None
            if not (inner and isinstance(parsed(inner), dict | list | str)):
                return found[0]
            return self._noting(TWICE, found[0], self._json(inner))

        return _STRING_OR_SPACE.sub(token, text) if is_deep or _NESTED.search(text) else text

    def _noting(self, waste: str, before: str, after: str) -> str:
        if after != before:
            self._wastes.add(waste)
        return after


def _is_suspect(text: str) -> bool:
    """A quick test, which most texts fail. One character is the quickest to look for."""
    has_escapes = "\\" in text
    if (has_escapes and "\\u" in text) or ("&" in text and "&#" in text):
        return True
    if '"' not in text:
        return False
    if has_escapes and _NESTED.search(text):
        return True
    return bool(_INDENTED_OBJECT.search(text) or _INDENTED_LIST.search(text))


def _character(entity: re.Match[str]) -> str:
    code = int(entity[1], 16) if entity[1] else int(entity[2])
    return chr(code) if 0xA0 < code < 0x20000 and chr(code).isprintable() else entity[0]
