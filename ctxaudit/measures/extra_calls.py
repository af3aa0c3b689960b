"""Whole calls that need not have been made."""

from functools import cached_property

from ctxaudit.analysis.calls.retries import are_accidents, bursts, usual_gap
from ctxaudit.analysis.calls.side_calls import are_titles, cost_share, repeated_side_calls
from ctxaudit.analysis.history.loops import Attempts, could_loop
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.measures.group import MeasureGroup


class RetryFacts(HitFacts):
    requests: int  # that were sent more than once
    attempts: int  # the most that one took
    gap: float  # the usual seconds between two attempts


class SideCallFacts(HitFacts):
    sessions: int  # that they are about
    titles: bool  # whether their replies are as short as a title
    cost_share: float | None  # of the log's bill, for all such calls in it


class LoopFacts(HitFacts):
    steps: int  # in a row that brought nothing new, in the longest loop
    cycle: int  # the steps in one round of it
    tool: str | None


class ExtraCallMeasures(MeasureGroup):
    """Whole calls that need not have been made."""

    def repeated(self, seconds: float) -> Hits[RetryFacts]:
        """Billed calls that repeat a billed request of at most that long before. Their timing,
        numbers and temperature must look like retries or double submissions, and not like
        sampling or test runs.
        """
        needed(len(self._calls) < 2 or any(c.time is not None for c in self._calls), "timestamps")
        found = bursts(self._with_prompts, seconds)
        if not are_accidents(found, self._log):
            return Hits()
        repeated = [burst for burst in found if len(burst) > 1]
        facts = RetryFacts(len(repeated), max(map(len, repeated)), usual_gap(repeated))
        hits = []
        for first, *later in repeated:
            for call in later:
                places = Place(call, note="sent again"), Place(first, note="first sent here")
                hits.append(Hit(call, call.input_tokens + call.reply_tokens, places, facts))
        return self._hits(hits)

    @cached_property
    def side(self) -> Hits[SideCallFacts]:
        """Calls that read a conversation again after most of its turns, each one's first aside.
        Guards, rewritten queries and suggested questions are left out: each turn needs its own.
        """
        runs = self._log.derived(repeated_side_calls).get(self._calls[0].prompt, [])
        numbers = {call.number for call in self._with_prompts_if(runs)}
        again = [side for run in runs for side in run[1:] if side.call.number in numbers]
        if not again:
            return Hits()
        facts = SideCallFacts(len(runs), are_titles(runs), self._log.derived(cost_share))
        hits = []
        for call, turn in again:
            places = Place(call, note="the side call"), Place(turn, note="the turn that it follows")
            hits.append(Hit(call, call.input_tokens, places, facts))
        return self._hits(hits)

    def looping(self, steps: int) -> Hits[LoopFacts]:
        """Calls that end that many steps in a row in which an agent only repeated recent steps,
        with the same results. Clock times, durations and request ids in a result may differ,
        and so may spacing and made-up request ids in the arguments.
        """
        attempts, hits = self._log.shared(Attempts), []
        for call in self._with_prompts_if(self._survey.most_messages > 2 * steps):
            is_first, messages = call.previous is None, call.messages
            if messages.items <= 2 * steps or not (is_first or could_loop(messages)):
                continue
            loop = attempts.latest(messages)
            if loop and is_first:
                loop = loop.worst  # the log does not hold the calls that made it
            if loop and loop.is_looping(steps):
                link = loop.calls[0] if loop.calls else loop.end
                facts = LoopFacts(loop.futile, loop.cycle, link.block.name or None)
                place = Place(call, "messages", link, note="the same step again")
                hits.append(Hit(call, call.scaled(loop.wasted), (place,), facts))
        return self._hits(hits)
