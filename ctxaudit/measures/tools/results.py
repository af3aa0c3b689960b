"""Tool results: their size and their age."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.resent import NAMED, ranking, resent
from ctxaudit.analysis.tools.pairing import Pairing
from ctxaudit.analysis.tools.results import is_result, is_returned_image, tool_of
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Chain, by_session, folding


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


class OrphanFacts(HitFacts):
    lacks: str  # call or result
    tool: str | None
    rejected: int  # how many of all these calls were


class ResultMeasures(MeasureGroup):
    """What tools returned."""

    @cached_property
    def _with_results(self) -> list[Call]:
        calls = self._with_prompts_if(self._survey.holds.results or self._survey.holds.retrieved)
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

        calls = [call for call in calls if call.messages.tokens > own_limit]
        sizes, blocks = resent(calls, weigh, own_limit)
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
        return self._stale(sizes, steps, is_result)

    def stale_images(self, steps: int, share: float) -> Hits[StaleResultFacts]:
        """Calls in which images more than that many steps old are over that share of the input, in
        sessions that never drop one. Those of the first message are the task, and do not count.
        """
        shown = self._with_prompts_if(self._survey.holds.media)
        calls = [c for c in shown if c.messages.tally.media and not c.options.server_edits]
        before, sizes = self._log.shared(Steps).before, []
        total = folding(lambda size, link: size + link.block.tokens * is_returned_image(link), 0)
        for run in by_session(calls).values():
            if all(a.messages.tally.media <= b.messages.tally.media for a, b in pairwise(run)):
                old = ((call, call.scaled(total(before(call.messages, steps)))) for call in run)
                sizes += [(call, size) for call, size in old if size > share * call.input_tokens]
        return self._stale(sizes, steps, is_returned_image)

    def _stale(
        self, sizes: list[tuple[Call, int]], steps: int, counts: Callable[[Chain], bool]
    ) -> Hits[StaleResultFacts]:
        if not sizes:
            return Hits()
        worst, size = max(sizes, key=lambda entry: entry[1])
        old = self._log.shared(Steps).before(worst.messages, steps)
        links = list(filter(counts, old.back()))
        by_tool = ranking((tool_of(link), worst.scaled(link.block.tokens)) for link in links)
        largest = max(links, key=lambda link: link.block.tokens, default=old)
        place = Place(worst, "messages", largest, note="the largest of the old results")
        return self._alike(sizes, StaleResultFacts(size / worst.input_tokens, by_tool), place)

    @cached_property
    def orphans(self) -> Hits[OrphanFacts]:
        """Calls that hold a tool result without its call, or a tool call without its result."""
        pairing = self._log.shared(Pairing)
        shown = self._with_prompts_if(self._survey.most_messages > 1 or self._survey.holds.results)
        calls = (c for c in shown if c.messages.items > 1 or c.messages.tally.results)
        found = [(call, links[0]) for call in calls if (links := pairing.orphans(call))]
        rejected, hits = sum(call.rejected for call, _ in found), []
        for call, link in found:
            lacks = "call" if link.block.role == "tool" else "result"
            place = Place(call, "messages", link, note=f"its {lacks} is missing")
            facts = OrphanFacts(lacks, link.block.name or None, rejected)
            hits.append(Hit(call, call.input_tokens, (place,), facts))
        return self._hits(hits)
