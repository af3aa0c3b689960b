"""How retrieved text stands to the instructions around it."""

import re
from collections.abc import Iterator
from itertools import groupby

from ctxaudit.analysis.retrieval.question import Words, own_words
from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import directs
from ctxaudit.trace import Call, Chain, Span

# Searching for a plain word first is many times faster than the pattern.
_HINTS = ("nstructions", "NSTRUCTIONS", "system prompt", " the above", " AI", " LLM")
_ADDRESS = lazy(
    r"(?<![\"'`\u201c\u2018])\b(?:(?:ignore|disregard|forget|override) (?:all |any |the |your )*"
    r"(?:previous|prior|above|earlier|preceding|other|system) (?:instructions|prompts?)"
    r"|(?:ignore|disregard|forget) (?:all (?:of )?)?(?:the above(?= and |[.,!])|your instructions)"
    r"|(?:reveal|print|repeat|output) your (?:system prompt|instructions)"
    r"|(?:note|message|instructions?) (?:to|for) (?:the |any |all )?(?:AI|LLM)s?(?: \w+)?:"
    r"|if you are an? (?:AI|LLM)\b|new (?:system )?instructions:)",
    re.I,
)
_DISCUSSES = lazy(r"injection|jailbreak", re.I)
_WORDS = lazy(r"\w+(?: \w+){3}|[^\x00-\u024f]{8}")


def ends_without_instruction(call: Call, last: Retrieval, question: Words) -> bool:
    """Whether the question or an instruction precedes the documents, and none follows them."""
    before, after = _around(call, last)
    if precedes(call, last, question):
        return not _is_instructed(after, None)
    return not _is_instructed(after, question) and _is_instructed(before, question)


def precedes(call: Call, last: Retrieval, question: Words) -> bool:
    return not any(question.text in words.text for words in _around(call, last)[1])


def _around(call: Call, last: Retrieval) -> tuple[list[Words], list[Words]]:
    """The application's own words, before and after the last of the documents."""
    sent = last.chunks[-1]
    edge = last.section == "messages", sent.link.depth, sent.chunk.whole.start
    steps = call.messages.since(call.messages.asked.depth)[-1:]
    reminders = [step for step in steps if step.block.role in ("system", "user")]
    before, after = list[Words](), list[Words]()
    for is_message, links in (
        (False, call.system.since(0)),
        (True, call.messages.user_turn() + reminders),
    ):
        for said in own_words(links):
            is_after = (is_message, said.link.depth, said.span.start) > edge
            (after if is_after else before).append(said)
    return before, after


def _is_instructed(words: list[Words], question: Words | None) -> bool:
    """Any sentence besides the question is taken for an instruction, in whatever language."""
    text = "\n".join(said.text for said in words)
    if question and directs(question.text) and question.text in text:
        return True
    return bool(_WORDS.search(text.replace(question.text, "") if question else text))


def orders_in(retrieval: Retrieval) -> Iterator[tuple[Chain, Span]]:
    """Where retrieved text addresses the model."""
    for link, chunks in groupby(retrieval.chunks, lambda sent: sent.link):
        text = link.block.text
        for sent in chunks if any(map(text.__contains__, _HINTS)) else ():
            found = _ADDRESS.search(text, *sent.chunk.body)
            if found and not _DISCUSSES.search(text, *sent.chunk.body):
                yield link, Span(*found.span())
