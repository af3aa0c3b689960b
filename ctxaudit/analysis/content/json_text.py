"""JSON as it stands inside a text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.apis.fields import dumps
from ctxaudit.trace import Block, Span

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
MAX_FAILURES = 20  # a text with more false starts than this is code or prose
# Each choice opens with a plain character, by which the search skips ahead.
_START = re.compile(r'\[\s*["{\[]|\{\s*["{\[]|"[\[{](?:\\+n|[ \[{])*\\+"')
_ESCAPE = "u(?!00[0-9Aa])[0-9A-Fa-f]{4}"
_ESCAPES = re.compile(rf"\\\\*{_ESCAPE}(?:\\+{_ESCAPE})*")  # a plain start is quick to find
_DECODER = json.JSONDecoder()


def json_values(text: str) -> Iterator[tuple[Span, Any]]:
    """Each outermost object or list, and each string that holds one."""
    position = failures = 0
    while failures < MAX_FAILURES and (found := _START.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, found.start())
            yield Span(found.start(), position), value
        except (ValueError, RecursionError):
            position, failures = found.start() + 1, failures + 1


def parsed(text: str) -> Any:
    """None where the text is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def unescaped(text: str) -> str:
    """With the characters themselves in place of their \\u escapes, other than ASCII's."""

    def characters(run: re.Match[str]) -> str:
        units = bytes.fromhex(run[0].replace("\\", "").replace("u", ""))
        decoded = units.decode("utf-16-be", "replace")
        return run[0] if "\ufffd" in decoded else decoded

    return _ESCAPES.sub(characters, text) if "\\" in text and "\\u" in text else text


def is_object(block: Block) -> bool:
    """Whether the API takes it as an object, so that quoting the text in it is not a choice."""
    if block.slot.endswith(".result"):  # which holds an object or a text
        return block.text.startswith("{") and block.text == dumps(parsed(block.text))
    return block.slot.endswith(".response")
