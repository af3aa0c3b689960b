"""Finds what an application recalls into a prompt: memories and scratchpads."""

import re

from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import in_example, instructs
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Span

_NOUN = (
    r"(?:(?:user|agent|core|working|long.term|relevant|saved|stored|recalled|retrieved)[ _-])?"
    r"(?:memory|memories|scratchpad)"
)
_TAG = lazy(rf"<({_NOUN}(?:_blocks)?)(?: [^<>\n]*)?>", re.I)
_HEADING = lazy(
    rf"\n(#+ |\*\*|(?=[^\n:]{{0,50}}:))(?:{_NOUN}"
    r"|(?:what you (?:remember|know)|known facts|memories) about [\w ]{3,20})"
    r"[:*]* *(?=\n)",
    re.I,
)
_ABOUT_MEMORY = lazy(
    r"\b(?:[Yy]our|[Yy]ou have an?|[Uu]se th(?:e|is)) (?:[\w,-]+ ){0,3}(?:memory|scratchpad)"
)
_HARDWARE = lazy(
    r"^(?:#+ |\*\*)?(?:cpus?|gpus?|disks?|swap|processors?)\b[\w /]{0,12}[:*]*$", re.I | re.M
)
_BYTES = lazy(r"\d ?[kKMGT]i?B\b")
_NEXT_HEADING = lazy(r"\n(?:#+ |</?\w+>)")
_LIST = lazy(r"(?:\s*\n *(?:[-*\u2022]|\d+\.) [^\n]*(?:\n +\S[^\n]*)*)+")
_NEARBY = 1000


def find_memory(text: str) -> tuple[Span, ...]:
    spans = (_tagged(text) if "<" in text else []) or (_sections(text) if "\n" in text else [])
    return tuple(
        s for s in spans if not (_explains(text, s) or _is_ram(text, s) or in_example(text, s))
    )


def _is_ram(text: str, span: Span) -> bool:
    """Whether a section is about a machine: most lines give sizes, or it is next to `## CPU`."""
    title, _, content = text[span.start : min(span.end, span.start + _NEARBY)].partition("\n")
    if title.strip("#*: ").lower() != "memory":
        return False
    lines = content.strip().splitlines()
    before, after = text[max(0, span.start - _NEARBY) : span.start], text[span.end :][:_NEARBY]
    has_sizes = 2 * sum(bool(_BYTES.search(line)) for line in lines) > len(lines)
    return has_sizes or bool(_HARDWARE.search(f"{before}\n{after}"))


def _explains(text: str, span: Span) -> bool:
    """Whether a section tells the model how to use its memory, rather than holding it."""
    content = text.find("\n", *span)
    is_about_memory = content >= 0 and _ABOUT_MEMORY.search(text, content, span.end)
    return bool(is_about_memory) or instructs(text, span)


def _tagged(text: str) -> list[Span]:
    spans: list[Span] = []
    for tag in _TAG.finditer(text):
        start, closing = tag.start(), f"</{tag[1]}>"
        # In the middle of a sentence, a tag is being talked about.
        is_mention = start and text[start - 1] in " `\"'" and text[tag.end() :][:1] != "\n"
        if is_mention or (spans and start < spans[-1].end):
            continue
        if (end := text.find(closing, start)) < 0:
            break
        spans.append(Span(start, end + len(closing)))
    return spans


def _sections(text: str) -> list[Span]:
    spans: list[Span] = []
    for heading in _HEADING.finditer(f"\n{text}"):
        start, content = heading.start(), heading.end() - 1
        if spans and start < spans[-1].end:
            continue
        if listed := _LIST.match(text, content):
            end = listed.end()
        elif heading[1].startswith("#") and (following := _NEXT_HEADING.search(text, content)):
            end = following.start()
        else:
            end = text.find("\n\n", trimmed(text, content, len(text)).start)
        spans.append(trimmed(text, start, len(text) if end < 0 else end))
    return spans
