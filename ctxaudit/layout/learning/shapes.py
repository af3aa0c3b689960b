"""What lines of one kind have in common, whatever their language."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Span

NEARLY_ALL, MOST = 0.85, 0.6
FILE_NAME = r"(?:https?://\S+|[\w/.-]{0,120}\w\.[a-z]{2,4}\b)"

_DIGITS = lazy(r"\d\d*")  # found twice as fast as \d+
_OPENING = lazy(r"(\W*)([^\W\d]{1,24}(?: [^\W\d]{1,16}){0,2})?( ?[#-]?\d+)?( ?[^\w\s])?")
_FILE_FIRST = lazy(FILE_NAME)
_RULE = lazy(r"[^\w\n]+")
_COLONS = ":\uff1a"


def share(flags: Iterable[object]) -> float:
    found = list(map(bool, flags))
    return sum(found) / len(found) if found else 0.0


def usual(pattern: re.Pattern[str], texts: Sequence[str]) -> str:
    """The match that most of the texts have, if there is one."""
    seen = Counter(found for text in texts for found in dict.fromkeys(pattern.findall(text)))
    return next((found for found, n in seen.most_common(1) if n >= MOST * len(texts)), "")


def size(text: str) -> int:
    """In bytes, which follow what a text says more closely than characters do across scripts."""
    return len(text.encode(errors="replace"))


def unnumbered(text: str) -> str:
    return _DIGITS.sub("0", text)


def pattern_of(text: str) -> str:
    """Matches the text with any numbers in it."""
    return r"\d+".join(map(re.escape, _DIGITS.split(text)))


def shapes_of(line: str) -> tuple[str, ...]:
    """Patterns for lines that open as this one does, the narrowest first. Prose has none."""
    return _shapes(line.lstrip()[:64])


@lru_cache(4096)
def _shapes(opening: str) -> tuple[str, ...]:
    found = _OPENING.match(opening)
    if not found or not opening or is_rule(opening):
        return ()
    signs, _, number, closer = found.groups("")
    is_label = signs or number or (closer and closer[-1] in _COLONS)
    shapes = [pattern_of(found[0])] if is_label else []
    if signs:
        shapes.append(re.escape(signs))
    elif _FILE_FIRST.match(opening):
        shapes.append(FILE_NAME)
    return tuple(shapes)


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line.replace("_", "-")))


def without_rules(text: str, start: int, end: int) -> Span:
    """The span without the blank lines and rules at its ends."""
    start, end = trimmed(text, start, end)
    while (at := text.find("\n", start, end)) >= 0 and is_rule(text[start:at]):
        start, end = trimmed(text, at, end)
    while (at := text.rfind("\n", start, end)) >= 0 and is_rule(text[at + 1 : end]):
        start, end = trimmed(text, start, at)
    return Span(start, end)
