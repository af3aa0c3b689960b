"""Memories and scratchpads."""

from functools import cached_property
from itertools import pairwise

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.layout.spans import glimpse
from ctxaudit.measures.group import Shown
from ctxaudit.trace import Call, by_session


def memory_tokens(call: Call) -> int:
    return call.scaled(call.system.tally.memory + call.messages.tally.memory)


class Memory(Shown):
    """What the application recalls into the prompt."""

    @cached_property
    def _recalling(self) -> list[Call]:
        return [call for call in self._shown if memory_tokens(call)]

    def over(self, tokens: int, share: float = 0) -> Hits:
        """Calls whose memory has at least that many tokens, and over that share of the input.
        Facts: `share`, `rest` (the tokens of the input that are not memory).
        """
        calls = [
            call
            for call in self._recalling
            if (size := memory_tokens(call)) >= tokens and size > share * call.input_tokens
        ]
        return self._described(calls)

    def growing(self, tokens: int, times: float) -> Hits:
        """The calls of a session, or of all, over which memory grew to that many tokens and that
        many times its first size, never shrank and is growing still. Facts: `first`, `share`,
        `rest`.
        """
        runs = [self._recalling, *by_session(self._recalling).values()]
        grown = [run for run in runs if _grows(list(map(memory_tokens, run)), tokens, times)]
        if not grown:
            return self._hits([])
        worst = max(grown, key=lambda run: memory_tokens(run[-1]))
        calls = {call.number: call for run in grown for call in run}
        return self._described(list(calls.values()), first=memory_tokens(worst[0]))

    def _described(self, calls: list[Call], **facts: float) -> Hits:
        if not calls:
            return self._hits([])
        worst = max(calls, key=memory_tokens)
        size = memory_tokens(worst)
        facts |= {"share": size / worst.input_tokens, "rest": worst.input_tokens - size}
        places = (_place(worst),)
        return self._hits(Hit(call, memory_tokens(call), places, facts) for call in calls)


def _grows(sizes: list[int], tokens: int, times: float) -> bool:
    if len(sizes) < 5 or sizes[-1] < max(tokens, times * sizes[0]):
        return False
    # Calibration moves a size a little from call to call.
    changes = [later / earlier for earlier, later in pairwise(sizes)]
    first, second, third = (sizes[len(sizes) * n // 4] for n in (1, 2, 3))
    return min(changes) > 0.95 and first < second < third and sizes[-1] > 1.05 * second


def _place(call: Call) -> Place:
    places = [
        (span, section, link)
        for section in ("system", "messages")
        for link in getattr(call, section).back()
        for span in (link.block.layout.memory if link.block.layout else ())
    ]
    span, section, link = max(places, key=lambda place: place[0].end - place[0].start)
    return Place(call, section, link, glimpse(span), "memory")
