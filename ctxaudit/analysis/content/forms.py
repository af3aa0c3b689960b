"""The same content in another form: quoted as JSON, with line numbers, or spaced otherwise."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from ctxaudit.analysis.content.json_text import STRING, is_object, json_values, parsed, unescaped
from ctxaudit.trace import Block, Chain, Span, common_length

LONG_LINE = 40  # characters; shorter lines recur by chance
NEARLY_ALL = 0.85  # of the shorter text, for the two to be one
MIN_VALUES = 200  # characters of distinct values, for data to be known again

# What differs between forms. Other punctuation stays: it tells two versions of some code apart.
_NUMBER = r" *\d+(?:\t|\\+t|\u2192|[:|] )"
_NUMBERED = re.compile(f"^{_NUMBER}")
_FORM = re.compile(rf"""(?:\\+n|\n|\A){_NUMBER}|\\+[nrt]|[ \t\r\n\\"']""")
# What of it is more than one character. With no `\A` in it, the search is several times quicker.
_LONG_FORM = re.compile(rf"\n{_NUMBER}|\\\\*(?:n{_NUMBER}|[nrt])")
_ESCAPED_LINE = re.compile(r"\\\\*n")  # a pattern that opens with a plain character is quick
_UNSEEN = " \t\r\\'"
_VALUE = re.compile(r'\b\w[\w .,-]{4,40}\w\b(?![\w .,-]*\\*":)')  # and not a key
_WORD = re.compile(r"(?<!\\)\b\w+")
_MEMBER = re.compile(rf"\s*({STRING})\s*:\s*")


def landmarks(block: Block, text: str) -> list[int]:
    """Hashes of its longest lines or strings, which are the same in every form."""
    if block.layout and len(block.layout.chunks) > 1:
        return []  # passages are compared one by one, as chunks
    text = unescaped(text)
    if "\\" in text:
        text = _ESCAPED_LINE.sub("\n", text).replace("\\t", "\t")
    lines = sorted(text.replace('"', "\n").split("\n"), key=len, reverse=True)
    del lines[4 if block.role == "tool" else 16 :]
    bare = [_bare(line) for line in lines if len(line) >= LONG_LINE]
    return [hash(line[:LONG_LINE]) for line in bare if len(line) >= LONG_LINE]


def _bare(line: str) -> str:
    number = _NUMBERED.match(line, 0, 200)
    line = line[number.end() if number else 0 : 200]
    for unseen in _UNSEEN:  # several times quicker than `str.translate`
        line = line.replace(unseen, "")
    return line


def _formless(text: str) -> str:
    """Without all that `_FORM` matches."""
    text = _LONG_FORM.sub("", f"\n{text}")
    for unseen in f'{_UNSEEN}\n"':
        text = text.replace(unseen, "")
    return text


def shared_span(text: str, earlier: str) -> Span | None:
    """Where a text repeats an earlier one, if that is nearly all of either."""
    mine, theirs = _formless(unescaped(text)), _formless(unescaped(earlier))
    shorter = min(mine, theirs, key=len)
    probe = shorter[len(shorter) // 2 :][: 4 * LONG_LINE]
    here, there = mine.find(probe), theirs.find(probe)
    if min(here, there) < 0:
        return None
    start = here - common_length(mine[:here][::-1], theirs[:there][::-1])
    end = here + common_length(mine[here:], theirs[there:])
    if end - start < NEARLY_ALL * len(shorter):
        return None
    if unescaped(text) != text:  # positions no longer match, so only the whole can be named
        return Span(0, len(text)) if end - start == len(mine) else None
    return Span(_position(text, start), _position(text, end - 1) + 1)


def _position(text: str, kept: int) -> int:
    """Of the character that follows that many which are not part of the form."""
    for found in _FORM.finditer(text):
        if found.start() > kept:
            break
        kept += len(found[0])
    return kept


def restated(link: Chain, text: str) -> Span | None:
    """In a tool's result, JSON that holds no value which the rest of the result lacks."""
    block = link.block
    if '":' not in text:
        return None
    parts = takewhile(
        lambda k: k.block.role == "tool" and k.block.ref == block.ref, link.parent.back()
    )
    # With no ids, a result that comes just before may be another call's.
    before = "\n".join(k.block.text for k in parts if block.ref not in ("", block.name))
    if not _has_doubles(unescaped(f"{before}\n{text}").replace("\\n", "\n")):
        return None
    if span := _restated(before, text):
        return span
    for string in re.finditer(STRING, text) if is_object(block) else ():
        inner = parsed(string[0]) if len(string[0]) > MIN_VALUES and '":' in string[0] else ""
        if inner and (span := _restated(text[: string.start()] + text[string.end() :], inner)):
            quoted = (json.dumps(inner[:edge], ensure_ascii=False) for edge in span)
            start, end = (string.start() + len(each) - 1 for each in quoted)
            return Span(start, end)
    return None


def _has_doubles(text: str) -> bool:
    """A quick test: whether the values at a few places in it come twice."""
    found = (_VALUE.search(text, len(text) * eighth // 8) for eighth in (0, 2, 5, 7))
    values = [each[0] for each in found if each]
    return sum(text.count(value) > 1 for value in values) > len(values) / 2


def _restated(before: str, text: str) -> Span | None:
    for span, value in reversed(list(_candidates(text))):
        values = set(_values(value))
        if sum(map(len, values)) >= MIN_VALUES:
            rest = unescaped(before + text[: span.start] + text[span.end :])
            if max(_WORD.findall(max(values, key=len)[:200]), key=len, default="") in rest:
                rest = _formless(rest)
                if all(_formless(each) in rest for each in values):
                    return span
    return None


def _candidates(text: str) -> Iterator[tuple[Span, object]]:
    """A few outermost values, each after its own members."""
    for _, (span, value) in zip(range(4), json_values(text), strict=False):
        position = span.start
        for _ in range(min(len(value), 8)) if isinstance(value, dict) else ():
            key = _MEMBER.search(text, position + 1)
            assert key
            member, position = json.JSONDecoder().raw_decode(text, key.end())
            if isinstance(member, dict | list):
                yield Span(key.end(), position), member
        yield span, value


def _values(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif value is not None and not isinstance(value, bool):
            yield unescaped(str(value))
