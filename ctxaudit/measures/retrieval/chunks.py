"""The order and the number of chunks, and their copies."""

from collections.abc import Callable, Hashable
from functools import cache, cached_property

from ctxaudit.analysis.hits import Hit, HitFacts, Hits
from ctxaudit.analysis.log import NotShown
from ctxaudit.analysis.retrieval.copies import Copies
from ctxaudit.analysis.retrieval.retrieval import GUESSED, Retrieval
from ctxaudit.analysis.retrieval.task import is_material
from ctxaudit.layout import Style
from ctxaudit.measures.retrieval.group import RetrievalGroup


class PositionFacts(HitFacts):
    position: int
    count: int
    rank: int  # 1 for the best chunk, 2 for the second best
    depth: float  # a share of the chunks' tokens
    score: float
    basis: str  # of the scores: logged, headers or BM25
    delimited: bool  # false where only line breaks part the chunks


class DuplicateFacts(HitFacts):
    copies: int
    exact: bool
    only_near: bool  # whether no call has an exact copy
    input_share: float  # every call's copies, as a share of every call's input
    relisted: bool  # whether several exact copies have their originals' labels too


class ChunkCountFacts(HitFacts):
    count: int
    weak: int


class ChunkMeasures(RetrievalGroup):
    """Retrieved chunks: their order, their number and their copies.

    Scores are the logged ones, or those in the chunks' headers, or failing both a guess against
    the question: BM25's, or the reranker's. Chunks that follow one document's order are never out
    of order. Input to work on, such as segments to translate or versions to compare, has no wrong
    order and no copies.
    """

    def buried(
        self, chunks: int, middle: float, lead: float, guessed_lead: float
    ) -> Hits[PositionFacts]:
        """Calls of that many chunks or more whose best lies in that middle share of their tokens.

        Its score must lead those of both ends by `lead`, as a share; if guessed, every other
        chunk's by `guessed_lead`.
        """

        def fault(retrieval: Retrieval) -> int | None:
            scores, (best, second) = retrieval.scores, retrieval.ranking[:2]
            if retrieval.basis in GUESSED:
                leads = _lead(scores[best], scores[second]) >= guessed_lead
            else:
                leads = _lead(scores[best], max(scores[0], scores[-1])) >= lead
            is_buried = leads and _is_in_middle(retrieval, best, middle)
            return best if is_buried else None

        return self._misplaced(chunks, fault)

    def unordered(self, chunks: int, middle: float, lead: float) -> Hits[PositionFacts]:
        """Calls whose best chunk is at neither end, or whose second best is in that middle share.

        Only the retriever's own scores count. The parameters are those of `buried`.
        """

        def fault(retrieval: Retrieval) -> int | None:
            scores, (best, second) = retrieval.scores, retrieval.ranking[:2]
            if retrieval.basis in GUESSED:
                return None
            if _lead(scores[best], max(scores[0], scores[-1])) >= lead:
                return best
            leads = _lead(scores[second], min(scores[0], scores[-1])) >= lead
            is_lost = leads and _is_in_middle(retrieval, second, middle)
            return second if is_lost else None

        return self._misplaced(chunks, fault)

    @cached_property
    def duplicates(self) -> Hits[DuplicateFacts]:
        """Calls that hold a passage twice, or nearly. Chunks in worked examples do not count."""
        retrieving, copies, hits = self._with_chunks, Copies(self._calls), []
        found = [
            (call, held)
            for call, retrievals in retrieving
            if (held := copies.of(call)).latest
            and not all(is_material(call, retrieval) for retrieval in retrievals)
        ]
        only_near = not any(copy.exact for _, held in found for copy in held.latest)
        copied = sum(call.scaled(held.tokens) for call, held in found)
        share = copied / (sum(call.input_tokens for call in self._calls) or 1)
        for call, held in found:
            sent, original, exact = max(held.latest, key=lambda copy: copy.exact)
            note = "the same again" if exact else "nearly the same again"
            places = sent.place(call, note), original.place(call, "first sent here")
            facts = DuplicateFacts(held.copies, exact, only_near, share, held.is_relisted)
            hits.append(Hit(call, call.scaled(held.tokens), places, facts))
        return self._hits(hits, len(retrieving))

    def fixed(self, weak: float) -> Hits[ChunkCountFacts]:
        """A hit for each question, if all got the same number of chunks.

        A chunk is `weak` when it is scored under that share of the best.
        """
        asked = {
            retrieval.key: (call, retrieval)
            for call, found in self._with_chunks
            for retrieval in found
            if not (retrieval.is_reused or retrieval.is_result or retrieval.style == Style.FRAMED)
        }
        is_fixed = len({len(retrieval.chunks) for _, retrieval in asked.values()}) == 1
        hits = []
        for call, retrieval in asked.values() if is_fixed else ():
            best = max(retrieval.scores) if retrieval.basis not in GUESSED else 0
            poor = [s for s in retrieval.chunks if best > 0 and (s.score or 0) < weak * best]
            facts = ChunkCountFacts(len(retrieval.chunks), len(poor))
            hits.append(Hit(call, sum(sent.tokens for sent in poor), (), facts))
        return self._hits(hits, len(asked))

    def _misplaced(
        self, chunks: int, fault: Callable[[Retrieval], int | None]
    ) -> Hits[PositionFacts]:
        @cache
        def confirmed(retrieval: Retrieval) -> int | None:
            found = fault(retrieval) if retrieval.is_ranked else None
            return None if found is None or retrieval.in_document_order else found

        hits, among, results = [], 0, set[Hashable]()
        for call, found in self._with_chunks:
            long = [retrieval for retrieval in found if len(retrieval.chunks) >= max(chunks, 2)]
            # A tool's result counts in the first call that sends it, not in each step after.
            long = [retrieval for retrieval in long if retrieval.key not in results]
            results.update(retrieval.key for retrieval in long if retrieval.is_result)
            among += bool(long)
            for retrieval in long:
                if (wrong := confirmed(retrieval)) is not None and not is_material(call, retrieval):
                    sent, facts = retrieval.chunks[wrong], _facts(retrieval, wrong)
                    note = "the best chunk" if facts.rank == 1 else "the second best chunk"
                    hits.append(Hit(call, sent.tokens, (sent.place(call, note),), facts))
        every = (retrieval for _, found in self._with_chunks for retrieval in found)
        if not any(r.chunks[1:] and (r.basis or not r.is_guess) for r in every):
            raise NotShown("delimited chunks")
        return self._hits(hits, among)


def _facts(retrieval: Retrieval, position: int) -> PositionFacts:
    return PositionFacts(
        position=position + 1,
        count=len(retrieval.chunks),
        rank=retrieval.ranking.index(position) + 1,
        depth=retrieval.depth(position),
        score=retrieval.scores[position],
        basis=str(retrieval.basis),
        delimited=not retrieval.is_guess,
    )


def _lead(score: float, rival: float) -> float:
    """Distances, which are negated, are on a scale of 1 or more: 0.17 and 0.19 are alike."""
    scale = max(abs(score), abs(rival)) if score > 0 else max(-rival, 1)
    return (score - rival) / scale


def _is_in_middle(retrieval: Retrieval, position: int, middle: float) -> bool:
    is_inside = 0 < position < len(retrieval.chunks) - 1
    return is_inside and abs(retrieval.depth(position) - 0.5) <= middle / 2
