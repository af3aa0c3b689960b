"""Measures of documents and the instructions around them."""

from functools import cache, cached_property
from itertools import islice

from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.retrieval.corpus import corpus_of, documents_in, questioned
from ctxaudit.analysis.retrieval.instructions import ends_without_instruction, orders_in, precedes
from ctxaudit.analysis.retrieval.question import question_of
from ctxaudit.layout import Style
from ctxaudit.measures.retrieval.group import RetrievalGroup
from ctxaudit.trace import Call, Chain


class QuestionFacts(HitFacts):
    question_first: bool


class CorpusFacts(HitFacts):
    question: int  # its tokens
    marked: bool  # whether the documents are marked as such


class DocumentMeasures(RetrievalGroup):
    """Documents and the application's own words: which comes first, and what sets them apart."""

    def after_instructions(self, tokens: int) -> Hits[QuestionFacts]:
        """Calls in which over that many tokens of documents follow the question, or every
        instruction.
        """
        hits = []
        for call, found in self._with_chunks:
            given = [retrieval for retrieval in found if not retrieval.is_result]
            size = call.scaled(sum(retrieval.tokens for retrieval in given))
            question = question_of(call) if size > tokens else None
            if question and ends_without_instruction(call, given[-1], question):
                last = given[-1].chunks[-1].place(call, "no instruction follows this")
                hits.append(
                    Hit(call, size, (last,), QuestionFacts(precedes(call, given[-1], question)))
                )
        return self._hits(hits, len(self._with_chunks))

    @cached_property
    def undelimited(self) -> Hits:
        """Calls in which nothing marks where retrieved text begins and ends."""
        hits = [
            Hit(call, retrieval.tokens, (retrieval.chunks[0].place(call, "retrieved text"),))
            for call, found in self._with_chunks
            for retrieval in found
            if retrieval.style == Style.PLAIN and not retrieval.is_result
        ]
        return self._hits(hits, len(self._with_chunks))

    @cached_property
    def addressing(self) -> Hits:
        """Calls with retrieved text that gives the model orders, by a few English phrases."""
        orders = cache(lambda retrieval: list(islice(orders_in(retrieval), 1)))
        hits = [
            Hit(call, 0, (Place(call, retrieval.section, link, span, "addresses the model"),))
            for call, found in self._with_chunks
            for retrieval in found
            for link, span in orders(retrieval)
        ]
        return self._hits(hits, len(self._with_chunks))

    def stuffed(self, tokens: int, question: int) -> Hits[CorpusFacts]:
        """Calls that send over that many tokens of documents with a question under that size.

        The same documents must come with other questions too. Failing that, the question must look
        something up, and be the only such call or have chunks that can be ranked.
        """
        large = [
            (call, corpus, size)
            for call in (self._calls if self._survey.most_text > tokens else ())
            if _given(call) > tokens and not call.rejected
            if (size := _size(call, corpus := corpus_of(call))) > tokens
        ]
        needed(large or self._found, "retrieved text")
        hits, asked = [], questioned([call for call, _, _ in large])
        for (call, corpus, size), is_asked in zip(large, asked, strict=True):
            section, link = corpus[0]
            own = _turn(call) - _size(call, [entry for entry in corpus if entry[0] == "messages"])
            if is_asked and own < question:
                facts = CorpusFacts(max(own, 1), bool(link.block.layout))
                hits.append(Hit(call, size, (Place(call, section, link),), facts))
        return self._hits(hits)


def _turn(call: Call) -> int:
    return call.scaled(call.messages.asked.tokens - call.messages.turn.tokens)


def _given(call: Call) -> float:
    return call.system.tokens * call.counted.scale + _turn(call)


def _size(call: Call, corpus: list[tuple[str, Chain]]) -> int:
    tokens = sum(link.block.tokens_in(*documents_in(link.block)) for _, link in corpus)
    return call.scaled(tokens)
