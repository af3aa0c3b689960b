"""How conversations grow."""

from collections.abc import Iterator
from functools import cached_property

from ctxaudit.analysis.history.examples import Examples
from ctxaudit.analysis.history.flattened import growing_transcripts, written_turns
from ctxaudit.analysis.history.garbled import GarbledFacts, Garbling
from ctxaudit.analysis.history.growth import (
    GrowthFacts,
    fills_window,
    growth_facts,
    history_share,
    messages_size,
    untrimmed,
)
from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.sampling import habitual
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call

MANY_STEPS = 20


class HistoryMeasures(MeasureGroup):
    """Earlier turns and steps. Hits of growth are the calls of sessions that nothing trims."""

    @cached_property
    def share(self) -> float:
        """The largest share of a call's input that is history."""
        return max(history_share(call) or 0.0 for call in self._with_prompts)

    @cached_property
    def binds_thinking(self) -> bool:
        """Whether it holds signed thinking that the model rejects once earlier messages change."""
        return any(c.messages.tally.signed and self._model(c).binds_thinking for c in self._calls)

    def long(self, turns: int, share: float, tokens: int = 0) -> Hits[GrowthFacts]:
        """Sessions of over that many turns, with history over that share and size. The turns
        that a session starts with do not count where they recur in others, where the system prompt
        calls them examples, or where sessions that never grow pile up at one length.
        """
        return self._sessions(
            call
            for call in self._untrimmed
            if call.messages.turns > turns
            and call.messages.turn.tokens * call.counted.scale > tokens
            and (history_share(call) or 0) > share
            and call.messages.turns - self._examples.turns(call.session) > turns
        )

    def flattened(self, turns: int, share: float, tokens: int = 0) -> Hits[GrowthFacts]:
        """Named sessions that write over that many turns into one message, each after `Human:` or
        `User:`, and were seen to grow by over that share of the input and that size.
        """
        calls = self._with_prompts_if(self._survey.most_text > tokens)
        return self._sessions(
            last
            for first, last in growing_transcripts(calls).values()
            if messages_size(last) - messages_size(first) > max(tokens, share * last.input_tokens)
            and written_turns(last) > turns
        )

    def large(self, tokens: int) -> Hits[GrowthFacts]:
        """Sessions whose messages have grown past that size over at least 20 steps."""
        return self._sessions(
            call
            for call in self._untrimmed
            if call.messages.tokens * call.counted.scale > tokens
            and self._log.shared(Steps).latest(call.messages).number >= MANY_STEPS
        )

    def filling(self, turns: int) -> Hits[GrowthFacts]:
        """Sessions past half of the window whose steady growth fills it within that many turns."""
        needed(any(map(self._log.catalog.window, self._with_prompts)), "the model's window")
        return self._sessions(c for c in self._untrimmed if fills_window(c, turns, self._log))

    def garbled(self, fault: str) -> Hits[GarbledFacts]:
        """Calls whose history is `reversed`, has `no request` of the user left, or has a recent
        message `doubled`. In a long log, a fault of very few calls may be missed.
        """
        return self._hits(hit for hit in self._garbled if hit.facts and hit.facts.fault == fault)

    @cached_property
    def _garbled(self) -> list[Hit[GarbledFacts]]:
        calls = self._with_prompts
        return habitual(calls, Garbling(calls, self._log).of)

    @cached_property
    def _examples(self) -> Examples:
        return Examples(self._with_prompts)

    @cached_property
    def _untrimmed(self) -> list[Call]:
        return untrimmed(self._with_prompts_if(self._survey.most_messages > 2), self._log)

    def _sessions(self, found: Iterator[Call]) -> Hits[GrowthFacts]:
        peaks = {call.session: call for call in found if not self._examples.fill(call)}
        if not peaks:
            return Hits()
        peak = max(peaks.values(), key=messages_size)
        calls = [call for call in self._with_prompts if call.session in peaks]
        run = [c for c in calls if c.session == peak.session and c.number <= peak.number]
        facts, place = (
            growth_facts(run, len(peaks), self._log),
            Place(peak, "messages", peak.messages),
        )
        return self._alike(((call, messages_size(call)) for call in calls), facts, place)
