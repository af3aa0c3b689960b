"""What cutting and summarizing history cost, and what they lose."""

from functools import cached_property
from statistics import median

from ctxaudit.analysis.history import summaries
from ctxaudit.analysis.history.cuts import Cuts, compaction_ratio, cuts_in, refetched
from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.resent import NAMED, ranking
from ctxaudit.analysis.tools.results import tool_of
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.replay import dollars, simulated_bill
from ctxaudit.trace import Call, by_session


class RefetchFacts(HitFacts):
    by_tool: list[tuple[str, int]]  # names with tokens


class SummaryModelFacts(HitFacts):
    model: str
    cheaper: str


class SummaryCostFacts(HitFacts):
    cost_usd: float | None
    saved_usd: float | None


class CompactionMeasures(MeasureGroup):
    """Cuts and summaries of history."""

    @cached_property
    def ratio(self) -> float:
        """The messages' size before a compaction over their size after it, at the median."""
        ratios = (compaction_ratio(call, self._log.previous(call)) for call in self._with_prompts)
        return median(needed([ratio for ratio in ratios if ratio], "a compaction"))

    @cached_property
    def _cuts(self) -> Cuts:
        return cuts_in(self._with_prompts, self._log)

    @cached_property
    def _cut_sessions(self) -> list[list[Call]]:
        names = {cut.after.session for cut in self._cuts.values()}
        calls = (call for call in self._with_prompts_if(names) if call.session in names)
        return list(by_session(calls).values())

    def refetched(self, steps: int) -> Hits[RefetchFacts]:
        """Tool results that bring back, within that many steps of a cut, what it removed."""
        again = (each for run in self._cut_sessions for each in refetched(run, self._cuts, steps))
        found = [(call, link, call.scaled(link.block.tokens)) for call, link in again]
        facts = RefetchFacts(ranking((tool_of(link), size) for _, link, size in found))
        return self._hits(
            Hit(call, size, (Place(call, "messages", link, note="fetched again"),), facts)
            for call, link, size in found
        )

    def on_main_model(self, saving: float) -> Hits[SummaryModelFacts]:
        """Calls that summarize with the model that does the main work, where its vendor's small
        model would save that share of their cost. The main work is calls that use the summaries, or
        a greater number that hold history or retrieved text.
        """
        log, hits = self._log, []
        for call in self._with_prompts_if(any(m.cheaper for m in self._survey.models)):
            if summaries.condenses(call) and self._model(call).cheaper and not call.rejected:
                moved = summaries.on_cheaper_model(call, log.catalog)
                # The small model does not share the main one's cache.
                cost = simulated_bill([moved], log.catalog, caching=False).cost
                pays = cost and cost <= (log.replay.costs[call.number] or 0) * (1 - saving)
                if pays and call.model in log.derived(summaries.main_models):
                    facts = SummaryModelFacts(call.model, moved.model)
                    place = Place(call, "messages", call.messages, note="asks for a summary")
                    hits.append(Hit(call, call.input_tokens, (place,), facts))
        return self._hits(hits)

    @cached_property
    def unpaid(self) -> Hits[SummaryCostFacts]:
        """The calls that follow a summary, where summaries cost more than the input that they
        saved and the window did not need them.
        """
        paid = {n: summaries.summary_cost(cut, self._log) for n, cut in self._cuts.items()}
        calls, gain = list[Call](), 0
        for run in self._cut_sessions:
            after = [call for call in run if paid.get(call.number)]
            if after and (saved := summaries.saved_by_cuts(run, self._cuts, self._log)) is not None:
                calls, gain = calls + after, gain + saved
        cost = sum(paid[call.number] for call in calls)
        facts, places = SummaryCostFacts(dollars(cost), dollars(gain)), map(Place, calls[:NAMED])
        return self._alike(((call, 0) for call in calls if cost > gain), facts, *places)
