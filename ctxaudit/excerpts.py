"""Makes text from a log safe to show: `clean` for names and messages, `quote` for prompt text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from ctxaudit.trace import Skipped

MASK = "[masked]"
WIDTH = 72
CONTEXT = 200
SPAN_LIMIT = 400
LEAD = 40  # for the words that say a key follows
LONGEST_KEY = 16_000

# Never after a letter, so that `task-runner-configuration` is not taken for a key.
_KEY = r"""(?:(?<![A-Za-z])|(?<=\\[nrt])|(?<=%[\dA-Fa-f]{2})|(?<=%25[\dA-Fa-f]{2})|(?<=\\u00\w\w))
(?:
    sk-(?=[\w-]*[A-Za-z0-9]{12})[\w-]{16,}
  | (?:[sr]k_(?:live|test)_|gh[opusr]_|github_pat_|glpat-|xox[a-z]-|gsk_|AIza|ya29\.)[\w-]{16,}
  | (?:hf_|xai-|pplx-|npm_|r8_)[A-Za-z0-9]{20,}
  | A[KS]IA[A-Z0-9]{16}
  | eyJ[\w-]{8,}\.[\w.-]{8,}
) | (?<=://)[^\s/@:]*:[^\s/@]+(?=@)
  | (?i:(?<=%3A%2F%2F)[\w.~-]*%3A(?:(?!%2F|%40)[\w.~%-])+(?=%40))"""
# Too wide for names, in which a long hash is ordinary.
_SECRET = r"""
    (?<=PRIVATE\ KEY-----)[\s\S]+
  | \bsk-[\w-]{8,}
  | (?i:(?:bearer|authorization(?:\W|%3[AD]|%20)+basic)(?:\s|\+|%(?:25)?20)+
      |(?:api.?key|[_-]key|%(?:3F|26)key|[?&](?:key|sig)|secret|token|passw(?:or)?d|signature)
        (?:\W|%22){0,2}(?:[:=]|%(?:25)?3[AD])(?:[\s"'\\]|%2[02])*)
    (?P<value>(?=[^\s"']*\d)[^\s"']{6,}|[^\s"']{16,})
  | (?<![\w+/])(?=[\w+/]*\d)(?=[\w+/]*[A-Z])(?=[\w+/]*[a-z])[\w+/]{40,}
  | (?<![A-Za-z\d])(?=[A-Za-z]*\d)[A-Za-z\d]{32,}
"""
# Words in which no secret can begin. To pass over them is several times quicker than to search.
_PROSE = r"""
    (?P<prose>(?:[A-Za-z]{1,19}+(?i:(?<!bearer)(?<!authorization)(?<!api))[.,]?\ (?=[A-Za-z]))++)
"""
_KEYS = re.compile(_KEY, re.VERBOSE | re.ASCII)
_SECRETS = re.compile(f"{_KEY}|{_SECRET}|{_PROSE}", re.VERBOSE | re.ASCII)
_KEY_END = re.compile(r"-----END [A-Z ]*PRIVATE KEY-----")
_SHOWN_SPACE = {"\n": "\\n", "\r": "\\r", "\t": " "}
# Controls, format characters (bidi, zero width), surrogates, unassigned, and line separators.
_UNSAFE = {"Cc", "Cf", "Cs", "Cn", "Zl", "Zp"}


@dataclass(frozen=True)
class Quote:
    """A span of a prompt with what surrounds it: short, on one line, and with keys masked."""

    before: str
    span: str
    after: str

    def __str__(self) -> str:
        return self.before + self.span + self.after


class SafePiece(NamedTuple):
    text: str
    is_whole: bool  # nothing in it was masked


def clean(text: str) -> str:
    """One inert line: keys are masked, and what could steer a terminal is spelled out."""
    return _escaped(_KEYS.sub(MASK, text))


def safe_skips(skipped: Iterable[Skipped]) -> tuple[Skipped, ...]:
    cleaned = cache(clean)
    return tuple(Skipped(cleaned(s.file), s.line, cleaned(s.reason)) for s in skipped)


def quote(before: str, span: str, after: str, width: int = WIDTH) -> Quote:
    """Masks first, since a key may straddle the span's edge or the cut."""
    text = before + span + after
    start, end = len(before), len(before) + len(span)
    for low, high in reversed(_secrets(text)):
        text = text[:low] + MASK + text[high:]
        shift = len(MASK) - (high - low)
        start = start + shift if start >= high else min(start, low)
        end = max(end, high) + shift if end > low else end
    before, span, after = map(_escaped, (text[:start].lstrip(), text[start:end], text[end:]))
    span = shorten(span, width - min(cell_len(before), width // 4) - bool(after))
    room = width - cell_len(span)
    before = shorten(before[::-1], max(room - cell_len(after), (room + 1) // 2))[::-1]
    return Quote(before, span, shorten(after.rstrip(), room - cell_len(before)))


def masked_pieces(pieces: Sequence[str]) -> list[SafePiece]:
    """Consecutive pieces of a prompt, each as one inert line. A secret may span several."""
    spans, safe, start = _secrets("".join(pieces)), [], 0
    for piece in pieces:
        end = start + len(piece)
        within = [(low, high) for low, high in spans if low < end and start < high]
        for low, high in reversed(within):
            piece = piece[: max(0, low - start)] + MASK + piece[high - start :]
        safe.append(SafePiece(_escaped(piece.strip()), not within))
        start = end
    return safe


def _secrets(text: str) -> list[tuple[int, int]]:
    spans, done = [], 0
    while match := _SECRETS.search(text, done):
        low, done = match.span("value" if match["value"] else 0)
        if match["prose"]:
            continue
        if text.endswith("PRIVATE KEY-----", 0, low) and (last := _KEY_END.search(text, low)):
            done = last.end() + 1
        spans.append((low, done))
    return spans


def surroundings(text: str, start: int, end: int) -> tuple[str, str, str]:
    """What `quote` needs of a span's line. A key is known by its start, so no word is cut."""
    line = text[max(0, start - LONGEST_KEY) : start].rpartition("\n")[2]
    is_whole = end - start <= SPAN_LIMIT
    after = text[end : end + CONTEXT].partition("\n")[0] if is_whole else ""
    word_start = line.rfind(" ", 0, max(0, len(line) - CONTEXT))
    return line[max(0, word_start - LEAD) :], text[start:end][:SPAN_LIMIT], after


def snippet(text: str, width: int = WIDTH) -> str:
    """The opening of a prompt's text."""
    return quote("", " ".join(text[: width + 400].split()), "", width).span


def shorten(text: str, width: int) -> str:
    """To at most `width` columns."""
    if cell_len(text) <= width:
        return text
    return chop_cells(text, width - 1)[0].rstrip() + "…" if width > 2 else "…"[:width]


def _escaped(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(
        _SHOWN_SPACE.get(char)
        or (ascii(char)[1:-1] if unicodedata.category(char) in _UNSAFE else char)
        for char in text
    )
