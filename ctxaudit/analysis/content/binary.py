"""Base64 that travels as text."""

import re
from collections.abc import Iterator

from ctxaudit.trace import Block, Kind, Span

MIN_LENGTH = 1024
_TEXTS = Kind.TEXT, Kind.TOOL_RESULT, Kind.DOCUMENT
# Prose and code take a token for every three to five characters, base64 for fewer than two.
_TEXT_CHARACTERS = 4
_DIGIT, _ESCAPED = "[A-Za-z0-9+/_-]", r"\\{1,3}(?:/|u002[BbFf])"
# One run, or lines of it as `base64` wraps them. JSON may escape line breaks, "/", "+" and "=".
_RUN = re.compile(
    r"(?:data:[\w\\/+.-]+;base64,)?(?<!\\)"
    r"(?=[A-Za-z0-9+/_\\-]{60})"  # the same test as the next, but much quicker to fail
    rf"(?:(?=(?:{_DIGIT}|{_ESCAPED}){{60}})(?:{_DIGIT}+|{_ESCAPED})+(?:\r?\n|(?:\\+r)?\\+n)?)+"
    r"(?:=|\\+u003[Dd]){0,2}"
)


def base64_in(block: Block) -> list[Span]:
    """Long runs in what the user, the application or a tool sent."""
    if block.length < MIN_LENGTH or block.kind not in _TEXTS or block.role == "assistant":
        return []
    text = block.text
    runs = (run for span in _unspaced(text) for run in _RUN.finditer(text, *span))
    return [Span(*run.span()) for run in runs if _is_base64(run[0])]


def _unspaced(text: str) -> Iterator[Span]:
    """The stretches with no space that are long enough. The pattern is too slow for the rest."""
    start = 0
    while start + MIN_LENGTH <= len(text):
        end = text.rfind(" ", start, start + MIN_LENGTH)
        if end < 0:
            end = found if (found := text.find(" ", start)) >= 0 else len(text)
            yield Span(start, end)
        start = end + 1


def base64_size(block: Block) -> tuple[int, int]:
    """In characters, and in tokens."""
    encoded = sum(end - start for start, end in base64_in(block))
    rest = (block.length - encoded) // _TEXT_CHARACTERS
    return encoded, min(encoded, max(block.tokens - rest, block.tokens * encoded // block.length))


def _is_base64(run: str) -> bool:
    """Hex, DNA, rules of dashes and lists of paths lack its mix of characters."""
    if len(run) < MIN_LENGTH:
        return False
    sample = run[:: len(run) // MIN_LENGTH or 1]
    capitals = sum(map(str.isupper, sample)) / len(sample)
    return len(set(sample)) > 40 and capitals > 0.25
