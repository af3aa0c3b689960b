"""Reads a provider's context-length error, and the numbers in it."""

import re
from functools import lru_cache
from typing import NamedTuple

_TOO_LONG = re.compile(
    r"context.length.exceeded|context.?window.?exceeded|maximum (context|model) length"
    r"|(prompt|input) is too long|too many input tokens|exceeds the maximum number of tokens"
    r"|exceeds? (the )?(available |model's )?context (limit|window|size)"
    r"|tokens exceed the configured limit",
    re.IGNORECASE,
)
_WINDOW = re.compile(r"(?:> |length is |length of |limit of |allowed \(?|size \()(\d+)")
_INPUT = re.compile(
    r"(?:too long: |limit: |resulted in |count \(|contains |request has |request \()(\d+)\b"
    r"(?! char)"
)
_OUTPUT = re.compile(r"(\d+)(?: > \d| in the (?:completion|output)| output tokens)")
_TOTAL = re.compile(r"requested (?:about )?(\d+) tokens")


class Refusal(NamedTuple):
    window: int | None
    input: int | None
    output: int | None


@lru_cache(maxsize=1024)
def refusal(error: str) -> Refusal | None:
    """None for an error of any other kind."""
    if not _TOO_LONG.search(error):
        return None
    text = re.sub(r"(?<=\d),(?=\d{3})", "", error)
    window, size, output, total = (
        int(found[1]) if (found := pattern.search(text)) else None
        for pattern in (_WINDOW, _INPUT, _OUTPUT, _TOTAL)
    )
    return Refusal(window or None, total - (output or 0) if total else size, output)
