"""Memories and scratchpads."""

from functools import cached_property

from ctxaudit.analysis.history.memory import keeps_growing, largest_memory, memory_tokens
from ctxaudit.analysis.hits import HitFacts, Hits
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, by_session


class MemoryFacts(HitFacts):
    share: float  # of the input
    rest: int  # the tokens of the input that are not memory
    first: int | None  # its size before it grew


class MemoryMeasures(MeasureGroup):
    """What the application recalls into the prompt."""

    def over(self, tokens: int, share: float = 0) -> Hits[MemoryFacts]:
        """Calls whose memory has at least that many tokens, and over that share of the input."""
        sizable = (call for call in self._recalling if memory_tokens(call) >= tokens)
        return self._described([c for c in sizable if memory_tokens(c) > share * c.input_tokens])

    def growing(self, tokens: int, times: float) -> Hits[MemoryFacts]:
        """The calls of a session, or of all, over which memory grew to that many tokens and that
        many times its first size, never shrank and is growing still.
        """
        runs = [self._recalling, *by_session(self._recalling).values()]
        grown = [run for run in runs if keeps_growing(run, tokens, times)]
        worst = max(grown, key=lambda run: memory_tokens(run[-1]), default=None)
        calls = {call.number: call for run in grown for call in run}
        return self._described(list(calls.values()), memory_tokens(worst[0]) if worst else None)

    @cached_property
    def _recalling(self) -> list[Call]:
        return list(filter(memory_tokens, self._with_prompts_if(self._survey.holds.memory)))

    def _described(self, calls: list[Call], first: int | None = None) -> Hits[MemoryFacts]:
        if not calls:
            return Hits()
        worst = max(calls, key=memory_tokens)
        size = memory_tokens(worst)
        facts = MemoryFacts(size / worst.input_tokens, worst.input_tokens - size, first)
        return self._alike(((c, memory_tokens(c)) for c in calls), facts, largest_memory(worst))
