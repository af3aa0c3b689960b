"""Text as sentences: the unit in which prompts are compared and rearranged."""

import re
from functools import lru_cache
from itertools import chain, pairwise

from ctxaudit.trace import Block, Span

_SENTENCE_END = re.compile(r"[.!?\u3002\uff01\uff1f](?:(?<=[.!?]) +(?=\S)|(?<![.!?])(?=\S))")


@lru_cache(4096)
def _sentences_of_line(line: str) -> tuple[str, ...]:
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(line)), len(line)]
    return tuple(line[start:end] for start, end in pairwise(cuts))


def sentences(text: str) -> list[str]:
    """Pieces that join to give the text back."""
    return list(chain.from_iterable(map(_sentences_of_line, text.splitlines(keepends=True))))


def inserts(block: Block) -> list[Span]:
    """The block's retrieved text and memory, in order."""
    return sorted(block.layout.retrieved + block.layout.memory) if block.layout else []


def pieces(block: Block) -> list[str]:
    """The block's sentences, with each stretch of retrieved text or memory left in one piece."""
    text, found, done = block.text, [], 0
    for start, end in inserts(block):
        if start >= done:
            found += [*sentences(text[done:start]), text[start:end]]
            done = end
    return found + sentences(text[done:])


def own_text(block: Block) -> str:
    """The block's text without what was retrieved or recalled into it."""
    text = block.text
    for start, end in reversed(inserts(block)):
        text = f"{text[:start]}\n{text[end:]}"
    return text
