"""How replies end."""

from functools import cached_property

from ctxaudit.analysis.budget.fit import shows_limit
from ctxaudit.analysis.budget.replies import (
    CutReplyFacts,
    asks_for_long_reply,
    cut_reply,
    is_cut,
    lost_by_cut,
    needs,
)
from ctxaudit.analysis.hits import Hit, HitFacts, Hits
from ctxaudit.analysis.log import needed
from ctxaudit.measures.group import MeasureGroup


class LimitFacts(HitFacts):
    limit: int


class ReplyMeasures(MeasureGroup):
    """The replies, and the output limits that they were given."""

    @cached_property
    def count(self) -> int:
        """How many calls the log shows an answer to."""
        return sum(1 for call in self._calls if call.reply or call.usage) - len(
            self._survey.rejected
        )

    @cached_property
    def longest(self) -> int:
        """The longest reply's tokens, reasoning included. 0 where the log has none."""
        return max(call.reply_tokens for call in self._calls)

    @cached_property
    def need(self) -> int:
        """The longest reply that the input should leave room for. That is not one which finished
        though it took most of the window, nor one which was cut with nearly all of it.
        """
        return max(needs(self._calls, self._log.catalog).values(), default=0)

    def cut(self, min_limit: float = 1, unusable: bool = False) -> Hits[CutReplyFacts]:
        """Replies that stopped at their limit or at the window's end. A limit under `min_limit`
        is taken as meant. With `unusable`, only those that lost a tool call, structured output or
        the whole answer.
        """
        hits = (
            cut_reply(call, self._log.catalog)
            for call in filter(is_cut, self._calls)
            if call.options.output_limit is None or call.options.output_limit >= min_limit
            if not unusable or lost_by_cut(call)
        )
        return self._hits(hits, needed(self.count, "replies"))

    def cramped(self, limit: float, min_limit: float = 1) -> Hits[LimitFacts]:
        """Calls that ask for long-form text under an output limit smaller than that, unless the
        reply needed under half of it or is asked to be short. A limit under `min_limit` is taken as
        meant. The test is by English wording.
        """
        needed(any(map(shows_limit, self._calls)), "output limits")
        if not any(0 < (each.output_limit or 0) < limit for each in self._survey.options):
            return self._hits(())
        return self._hits(
            Hit(call, 0, (asks,), LimitFacts(given))
            for call in self._calls
            if max(1, min_limit) <= (given := call.options.output_limit or 0) < limit
            if 2 * (call.reply_tokens or given) >= given and (asks := asks_for_long_reply(call))
        )
