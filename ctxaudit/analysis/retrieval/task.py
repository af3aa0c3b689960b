"""Tells a question that chunks help to answer from a task that is done to the text itself."""

import re
from functools import lru_cache

from ctxaudit.analysis.retrieval.question import own_words, question_of
from ctxaudit.analysis.retrieval.retrieval import Basis, Retrieval
from ctxaudit.layout.frames import QUESTION, QUESTION_MARKS
from ctxaudit.layout.patterns import lazy
from ctxaudit.trace import Call

_ON_EACH = lazy(
    r"\b(?:translate|proofread|classify|label|grade|rank|compare|deduplicate)"
    r" (?:each|every|these|both|the (?:following|two|\d+|segments|passages|documents))\b"
    r"|\bwhat(?:'s| has)? changed\?|\b(?:two|both|these) (?:versions|drafts|revisions)\b",
    re.I,
)
_VERSION = lazy(r"v\d+|version.?\d+|old|new|before|after|original|revised", re.I)
_ON_ALL = lazy(
    r"\b(?:summar(?:y|i[sz]e)|translate|proofread|rewrite|review|critique|analy[sz]e|overall"
    r"|(?:main|key) (?:points|themes|ideas|takeaways)|any (?:\w+ ){1,3}in (?:this|these)"
    r"|any (?:bugs|errors|mistakes|problems|issues)|what(?:'s| has)? changed)\b",
    re.I,
)
_SPEAKER = lazy(r"[\w ]{1,20}: ")
_OPENING, _TAIL = 200, 1000  # characters


def is_material(call: Call, retrieval: Retrieval) -> bool:
    """Whether the chunks are input, such as segments to translate: each counts, in its place."""
    if call.retrieved or retrieval.is_result or retrieval.basis is Basis.HEADERS:
        return False
    if all(_VERSION.fullmatch(sent.chunk.label or "") for sent in retrieval.chunks):
        return True
    texts = _own_texts(call)
    is_asked = question_of(call) or any(map(QUESTION.search, texts))
    return not is_asked or any(map(_sets_task, texts))


@lru_cache(16)  # the same instructions come with call after call
def _sets_task(text: str) -> bool:
    return bool(_ON_EACH.search(text))


def is_lookup(call: Call) -> bool:
    """Whether the turn ends in a question that a few passages could answer."""
    question = question_of(call)
    if not question or not question.text.endswith(QUESTION_MARKS):
        return False
    is_last = question.link.block.length - question.span.start < _TAIL
    openings = (text.lstrip()[:_OPENING] for text in _own_texts(call))
    is_task = any(map(_ON_ALL.search, (question.text, *openings)))
    return is_last and not is_task and not _SPEAKER.match(question.text)


def _own_texts(call: Call) -> list[str]:
    return [words.text for words in own_words([*call.system.since(0), *call.messages.user_turn()])]
