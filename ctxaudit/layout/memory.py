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
_NEXT_HEADING = lazy(r"\n(?:#+ |</?\w+>)")
_LIST = lazy(r"(?:\s*\n *(?:[-*\u2022]|\d+\.) [^\n]*(?:\n +\S[^\n]*)*)+")


def find_memory(text: str) -> tuple[Span, ...]:
    spans = (_tagged(text) if "<" in text else []) or (_sections(text) if "\n" in text else [])
    return tuple(s for s in spans if not _explains(text, s) and not in_example(text, s))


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
