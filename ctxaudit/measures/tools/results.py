"""Tool results: their size and their age."""

from functools import cached_property

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.hits import HitFacts, Hits, Place
from ctxaudit.analysis.resent import NAMED, ranking, resent
from ctxaudit.analysis.tools.results import is_result, tool_of
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Chain


class LargeResultFacts(HitFacts):
    results: int  # how many are over the limit
    limit: int
    by_tool: list[tuple[str, int]]  # names, each with size times sends
    tool: str  # this and the next two are of the costliest result
    size: int
    sends: int


class StaleResultFacts(HitFacts):
    share: float  # of the input
    by_tool: list[tuple[str, int]]  # names with tokens


class ResultMeasures(MeasureGroup):
    """What tools returned."""

    @cached_property
    def _with_results(self) -> list[Call]:
        calls = self._with_prompts
        return [c for c in calls if c.messages.tally.results or c.messages.tally.retrieved]

    def over(self, tokens: int, window_share: float = 1) -> Hits[LargeResultFacts]:
        """Calls that hold a result over that size or that share of the window."""
        if not (calls := self._with_results):
            return Hits()
        largest = max(calls, key=lambda call: call.messages.tokens)
        window = self._log.catalog.window(largest)
        limit = min(tokens, window * window_share) if window else tokens
        own_limit = limit / largest.counted.scale

        def weigh(link: Chain) -> int:
            return link.block.tokens if link.block.tokens > own_limit and is_result(link) else 0

        sizes, blocks = resent([c for c in calls if c.messages.tokens > own_limit], weigh)
        if not blocks:
            return Hits()
        link, _, size, sends = blocks[0]
        by_tool = ranking((tool_of(block.link), block.tokens * block.sends) for block in blocks)
        facts = LargeResultFacts(len(blocks), round(limit), by_tool, tool_of(link), size, sends)
        places = (b.first._replace(note=f"about {b.tokens:,} tokens") for b in blocks[:NAMED])
        return self._alike(sizes, facts, *places)

    def stale(self, steps: int, share: float) -> Hits[StaleResultFacts]:
        """Calls in which results more than that many steps old are over that share of the input,
        and the provider does not clear them.
        """
        before, sizes = self._log.shared(Steps).before, []
        for call in self._with_results:
            least = share * call.input_tokens
            if call.scaled(call.messages.tally.results) > least and not call.options.server_edits:
                size = call.scaled(before(call.messages, steps).tally.results)
                sizes += [(call, size)] if size > least else []
        if not sizes:
            return Hits()
        worst, size = max(sizes, key=lambda entry: entry[1])
        old = before(worst.messages, steps)
        links = [link for link in old.back() if is_result(link)]
        by_tool = ranking((tool_of(link), worst.scaled(link.block.tokens)) for link in links)
        largest = max(links, key=lambda link: link.block.tokens, default=old)
        place = Place(worst, "messages", largest, note="the largest of the old results")
        return self._alike(sizes, StaleResultFacts(size / worst.input_tokens, by_tool), place)
