"""Measures of retrieved text as a whole."""

from functools import cached_property
from itertools import takewhile

from ctxaudit.analysis.history.examples import Examples
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.retrieval.empty import EmptyFacts, EmptyFrames
from ctxaudit.analysis.retrieval.shares import (
    metadata_share,
    metadata_tokens,
    retrieved_share,
    unsent_passages,
)
from ctxaudit.analysis.sampling import habitual
from ctxaudit.measures.retrieval.group import RetrievalGroup
from ctxaudit.trace import Call, Passage, Span

LABEL_TOKENS = 10  # what a chunk needs to be set apart and cited
_HOUR, _DAY = 3600, 24 * 3600


class DroppedFacts(HitFacts):
    sent: int
    retrieved: int
    lost_best: bool


class StarvedFacts(HitFacts):
    turn: int
    share: float
    retrieved: int
    at_first: int  # tokens retrieved at the session's start
    shrank: bool  # whether chunks gave way while history stayed whole
    old_passages: int  # tokens of the history that were retrieved for earlier turns


class PaddingFacts(HitFacts):
    share: float
    chunks: int


class RetrievalMeasures(RetrievalGroup):
    """Retrieved text as a whole: its share of the input, what is lost of it and what pads it."""

    @cached_property
    def share(self) -> float:
        """The smallest share of a call's input that was retrieved for it."""
        return min(retrieved_share(call, self._log) or 1.0 for call, _ in self._with_chunks)

    @cached_property
    def sent_share(self) -> float:
        """The smallest share of a call's logged passages that reached its prompt."""
        return min(1 - len(unsent) / len(call.retrieved) for call, unsent in self._logged)

    @cached_property
    def metadata_share(self) -> float:
        """The largest share of a call's retrieved tokens that is headers and separators."""
        return max(metadata_share(call, self._log) or 0.0 for call, _ in self._with_chunks)

    @cached_property
    def days(self) -> float:
        """The days that the calls span: at least an hour, and that where they have no times."""
        times = [call.time for call in self._calls if call.time is not None]
        return max(max(times) - min(times) if times else 0, _HOUR) / _DAY

    @cached_property
    def empty(self) -> Hits[EmptyFacts]:
        """Calls whose template has a place for retrieved text, by an English label, with none in
        it. In a long log, a fault of very few calls may be missed.
        """
        hits = list(habitual(self._with_prompts, EmptyFrames().of))
        # A prompt that does no retrieval must not earn a score for it.
        needed(hits or self._survey.holds.retrieved, "retrieved text")
        return self._hits(hits)

    @cached_property
    def empty_run(self) -> int:
        """How many different questions in a row, up to the latest, had no retrieved text there."""
        sections = {hit.call.number: hit.places[0].section for hit in self.empty}
        run = takewhile(lambda call: call.number in sections, reversed(self._with_prompts))
        # A system prompt may be filled once, for a whole conversation.
        asked = (c for c in run if c.previous is None or sections[c.number] == "messages")
        return len({call.messages.digest for call in asked})

    def dropped(self, share: float) -> Hits[DroppedFacts]:
        """Calls that send under that share of their logged passages, or not the best one."""
        hits = []
        for call, unsent in self._logged:
            count, sent = len(call.retrieved), [p for p in call.retrieved if p not in unsent]
            lost_best = _best(unsent) > _best(sent) > float("-inf")
            if lost_best or len(sent) < share * count:
                facts = DroppedFacts(len(sent), count, lost_best)
                tokens = sum(len(str(passage.stored)) for passage in unsent) // 4
                hits.append(Hit(call, tokens, (), facts))
        return self._hits(hits, len(self._logged))

    def starved(self, share: float, history: int) -> Hits[StarvedFacts]:
        """Calls in which over that many tokens of history push retrieved text under that share.

        Worked examples are not history.
        """
        hits, first = [], dict[str, Call]()
        for call, found in self._with_chunks:
            if any(retrieval.is_result or retrieval.is_reused for retrieval in found):
                continue
            opening = first.setdefault(call.session, call)
            earlier, least = call.messages.turn.tokens, max(history, call.input_tokens / 2)
            if call.scaled(earlier) <= least or self._examples.fill(call):
                continue
            earlier = call.scaled(earlier - self._examples.given(call.session).tokens)
            if earlier <= least:
                continue
            now, at_first = call.zones.retrieved, opening.zones.retrieved
            had_room = max(now, at_first) >= share * (call.input_tokens - earlier)
            if had_room and 0 < now < share * call.input_tokens:
                is_whole = call.messages.turns > opening.messages.turns
                turn, shrank = call.messages.turns, is_whole and now < 0.7 * at_first
                old = call.scaled(call.messages.turn.tally.retrieved)
                facts = StarvedFacts(turn, now / call.input_tokens, now, at_first, shrank, old)
                hits.append(Hit(call, earlier, (), facts))
        return self._hits(hits, len(self._with_chunks))

    def padded(self, share: float, tokens: int) -> Hits[PaddingFacts]:
        """Calls with metadata over that share, and that many tokens more than labels need."""
        hits = []
        for call, found in self._with_chunks:
            count = sum(len(retrieval.chunks) for retrieval in found)
            size, part = metadata_tokens(call, self._log), metadata_share(call, self._log) or 0
            if part > share and size - LABEL_TOKENS * count >= tokens:
                first = found[0].chunks[0]
                span = Span(first.chunk.whole.start, first.chunk.body.start)
                header = Place(call, found[0].section, first.link, span, "one chunk's header")
                places = (header if span.start < span.end else header._replace(span=None),)
                hits.append(Hit(call, size, places, PaddingFacts(part, count)))
        return self._hits(hits, len(self._with_chunks))

    @cached_property
    def _examples(self) -> Examples:
        return Examples(self._calls)

    @cached_property
    def _logged(self) -> list[tuple[Call, list[Passage]]]:
        pairs = ((call, unsent_passages(call, self._log)) for call in self._calls if call.retrieved)
        comparable = [(call, unsent) for call, unsent in pairs if unsent is not None]
        return needed(comparable, "the retriever's own results")


def _best(passages: list[Passage]) -> float:
    return max((p.score for p in passages if p.score is not None), default=float("-inf"))
