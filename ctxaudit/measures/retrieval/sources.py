"""How retrieved text stands to the instructions around it."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import groupby, islice

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.analysis.retrieval.corpus import corpus_of, documents_in, questioned
from ctxaudit.analysis.retrieval.question import Excerpt, own_words, question_of
from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.layout import Style
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import directs
from ctxaudit.measures.retrieval.sourced import Sourced, place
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


class Sources(Sourced):
    """Documents and the application's own words: which comes first, and what sets them apart."""

    def after_instructions(self, tokens: int) -> Hits:
        """Calls in which over that many tokens of documents follow the question, or every
        instruction. Facts: `question_first`.
        """
        hits = []
        for call, found in self._sourced:
            given = [retrieval for retrieval in found if not retrieval.is_result]
            size = call.scaled(sum(retrieval.tokens for retrieval in given))
            if size > tokens and (question := question_of(call)):
                before, after = _around(call, given[-1])
                is_first = not any(question.text in excerpt.text for excerpt in after)
                if _is_instructed(after, None if is_first else question):
                    continue
                if is_first or _is_instructed(before, question):
                    last = place(call, given[-1].chunks[-1], "no instruction follows this")
                    hits.append(Hit(call, size, (last,), {"question_first": is_first}))
        return self._hits(hits, len(self._sourced))

    @cached_property
    def undelimited(self) -> Hits:
        """Calls in which nothing marks where retrieved text begins and ends."""
        hits = [
            Hit(call, retrieval.tokens, (place(call, retrieval.chunks[0], "retrieved text"),))
            for call, found in self._sourced
            for retrieval in found
            if retrieval.style == Style.PLAIN and not retrieval.is_result
        ]
        return self._hits(hits, len(self._sourced))

    @cached_property
    def addressing(self) -> Hits:
        """Calls with retrieved text that gives the model orders, by a few English phrases."""
        orders = cache(lambda retrieval: list(islice(_orders(retrieval), 1)))
        hits = [
            Hit(call, 0, (Place(call, retrieval.section, link, span, "addresses the model"),))
            for call, found in self._sourced
            for retrieval in found
            for link, span in orders(retrieval)
        ]
        return self._hits(hits, len(self._sourced))

    def stuffed(self, tokens: int, question: int) -> Hits:
        """Calls that send over that many tokens of documents with a question under that size.

        The same documents must come with other questions too. Failing that, the question must look
        something up, and be the only such call or have chunks that can be ranked.
        Facts: `question` (its tokens), and whether the documents are `marked` as such.
        """
        large = [
            (call, corpus, size)
            for call in self._calls
            if _given(call) > tokens and not call.rejected
            if (size := _size(call, corpus := corpus_of(call))) > tokens
        ]
        if not large and not self._found:
            raise NotShown("retrieved text")
        hits, asked = [], questioned([call for call, _, _ in large])
        for (call, corpus, size), is_asked in zip(large, asked, strict=True):
            section, link = corpus[0]
            own = _turn(call) - _size(call, [entry for entry in corpus if entry[0] == "messages"])
            if is_asked and own < question:
                facts = {"question": max(own, 1), "marked": bool(link.block.layout)}
                hits.append(Hit(call, size, (Place(call, section, link),), facts))
        return self._hits(hits)


def _turn(call: Call) -> int:
    return call.scaled(call.messages.asked.tokens - call.messages.turn.tokens)


def _given(call: Call) -> float:
    return call.system.tokens * call.counted.scale + _turn(call)


def _size(call: Call, corpus: list[tuple[str, Chain]]) -> int:
    tokens = sum(link.block.tokens_in(*documents_in(link.block)) for _, link in corpus)
    return call.scaled(tokens)


def _around(call: Call, last: Retrieval) -> tuple[list[Excerpt], list[Excerpt]]:
    """The application's own words, before and after the last of the documents."""
    link, chunk, *_ = last.chunks[-1]
    edge = last.section == "messages", link.depth, chunk.whole.start
    steps = call.messages.since(call.messages.asked.depth)[-1:]
    reminders = [step for step in steps if step.block.role in ("system", "user")]
    before, after = list[Excerpt](), list[Excerpt]()
    for is_message, links in (
        (False, call.system.since(0)),
        (True, call.messages.user_turn() + reminders),
    ):
        for excerpt in own_words(links):
            is_after = (is_message, excerpt.link.depth, excerpt.span.start) > edge
            (after if is_after else before).append(excerpt)
    return before, after


def _is_instructed(words: list[Excerpt], question: Excerpt | None) -> bool:
    """Any sentence besides the question is taken for an instruction, in whatever language."""
    text = "\n".join(excerpt.text for excerpt in words)
    if question and directs(question.text) and question.text in text:
        return True
    return bool(_WORDS.search(text.replace(question.text, "") if question else text))


def _orders(retrieval: Retrieval) -> Iterator[tuple[Chain, Span]]:
    for link, chunks in groupby(retrieval.chunks, lambda sent: sent.link):
        text = link.block.text
        for sent in chunks if any(map(text.__contains__, _HINTS)) else ():
            found = _ADDRESS.search(text, *sent.chunk.body)
            if found and not _DISCUSSES.search(text, *sent.chunk.body):
                yield link, Span(*found.span())
