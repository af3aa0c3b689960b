"""Text as sentences: the unit in which prompts are compared and rearranged."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise

from ctxaudit.trace import Block, common_length, digest

_SENTENCE_END = re.compile(r"[.!?\u3002\uff01\uff1f](?:(?<=[.!?]) +(?=\S)|(?<![.!?])(?=\S))")
_CLAUSE_END = re.compile(r'(?:[,;]|\\n)(?: +|(?=["{\[])|(?<=\\n))|[\uff0c\u3001]')
_WORD = re.compile(r"(?<!\S)\S{1,40} +")
# Past this many characters a "sentence" is JSON, a list or text without punctuation.
RUN_ON = 1000


def _cut(text: str, ends: Iterable[re.Match[str]]) -> list[str]:
    cuts = [0, *(end.end() for end in ends), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if start < end]


def _phrases(clause: str) -> list[str]:
    """Cut after one word in eight, chosen by the word, so that an edit moves no other cut."""
    ends = (w for w in _WORD.finditer(clause) if digest(w[0]) % 8 == 0)
    return _cut(clause, ends) if len(clause) > RUN_ON else [clause]


@lru_cache(4096)
def _sentences_of_line(line: str) -> tuple[str, ...]:
    found = _cut(line, _SENTENCE_END.finditer(line))
    if len(line) > RUN_ON and max(map(len, found)) > RUN_ON:
        clauses = (_cut(s, _CLAUSE_END.finditer(s) if len(s) > RUN_ON else ()) for s in found)
        found = [phrase for clause in chain(*clauses) for phrase in _phrases(clause)]
    return tuple(found)


def nearly_equal(mine: str, theirs: str) -> bool:
    """Whether two texts differ in one place, by a few words or by a small part of them."""
    shared = common_length(mine, theirs) + common_length(mine[::-1], theirs[::-1])
    return max(len(mine), len(theirs)) - shared <= max(40, min(200, shared // 4))


def sentences(text: str) -> list[str]:
    """Pieces that join to give the text back."""
    return list(chain.from_iterable(map(_sentences_of_line, text.splitlines(keepends=True))))


def pieces(block: Block) -> list[str]:
    """The block's sentences, with each span of retrieved text or memory left in one piece."""
    text, found, done = block.text, [], 0
    for start, end in block.inserts:
        if start >= done:
            found += [*sentences(text[done:start]), text[start:end]]
            done = end
    return found + sentences(text[done:])


def own_text(block: Block) -> str:
    """The block's text without what was retrieved or recalled into it."""
    text = block.text
    for start, end in reversed(block.inserts):
        text = f"{text[:start]}\n{text[end:]}"
    return text
