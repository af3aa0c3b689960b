"""Measures of the citations in replies."""

import re
from functools import cache, cached_property

from ctxaudit.analysis.hits import Hit, HitFacts, Hits
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.retrieval.citations import (
    HIDES_SOURCES,
    Cited,
    asks_for_citations,
    citations_of,
)
from ctxaudit.analysis.retrieval.retrievals import retrievals
from ctxaudit.layout import Style
from ctxaudit.measures.retrieval.group import RetrievalGroup
from ctxaudit.trace import Call


class UnsentFacts(HitFacts):
    citations: int
    sent: int  # chunks


class UnaskedFacts(HitFacts):
    labelled: bool
    asked: bool


class CitationMeasures(RetrievalGroup):
    """Citations in replies. Support is a lexical test: it cannot tell a paraphrase or a denial."""

    @cached_property
    def judged(self) -> int:
        """How many citations could be judged."""
        return sum(cited.judged for _, cited in self._replies)

    @cached_property
    def supported_share(self) -> float:
        """The share of those whose source has their numbers and key terms; 1 if there are none."""
        supported = sum(cited.supported for _, cited in self._replies)
        return supported / self.judged if self.judged else 1.0

    @cached_property
    def unsent(self) -> Hits[UnsentFacts]:
        """Calls whose reply cites a source that was not sent."""
        hits = []
        for call, cited in self._replies:
            if cited.unsent:
                sent = [chunk for found in retrievals(call, self._log) for chunk in found.chunks]
                facts = UnsentFacts(len(cited.unsent), len(sent))
                citation = cited.unsent[0]._replace(note="cites a source that was not sent")
                places = citation, sent[-1].place(call, "the last source sent")
                hits.append(Hit(call, 0, places, facts))
        return self._hits(hits, len(self._replies))

    @cached_property
    def unsupported(self) -> Hits:
        """Each citation whose source lacks its numbers or key terms."""
        note = "cited for a claim that it does not seem to make"
        hits = (
            Hit(call, 0, (citation._replace(note="the citation"), sent.place(call, note)))
            for call, cited in self._replies
            for citation, sent in cited.unsupported
        )
        return self._hits(hits, len(self._replies))

    @cached_property
    def unasked(self) -> Hits[UnaskedFacts]:
        """Calls with several chunks that have no labels, or that nothing asks to cite."""
        hits, among, in_system = [], 0, cache(lambda system: asks_for_citations(system.since(0)))
        for call, found in self._with_chunks:
            # Whether the API's own citations are on for document blocks is not kept.
            given = [r for r in found if not r.is_result and r.style != Style.DOCUMENT]
            chunks = [sent for retrieval in given for sent in retrieval.chunks]
            if len(chunks) < 2 or call.gaps & HIDES_SOURCES:
                continue
            among += 1
            labelled = all(sent.chunk.label for sent in chunks)
            asked = in_system(call.system) or asks_for_citations(call.messages.user_turn())
            asked = asked or bool(re.search("cit|source", call.options.output_format or ""))
            if not (labelled and asked) and not citations_of(call, self._log).judged:
                hits.append(Hit(call, 0, (), UnaskedFacts(labelled, asked)))
        return self._hits(hits, among)

    @cached_property
    def _replies(self) -> list[tuple[Call, Cited]]:
        calls = [call for call, _ in self._with_chunks if call.reply and call.reply.blocks]
        return [(call, citations_of(call, self._log)) for call in needed(calls, "replies")]
