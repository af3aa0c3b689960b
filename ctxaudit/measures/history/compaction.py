"""What cutting and summarizing history cost, and what they lose."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from statistics import median

from ctxaudit.analysis.history.cuts import Cut, compaction_ratio, cuts_in
from ctxaudit.analysis.history.summaries import condenses, on_cheaper_model
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.analysis.resent import SHOWN, ranking
from ctxaudit.analysis.tools.results import holds_result, is_result, tool_of
from ctxaudit.measures.group import Shown
from ctxaudit.replay import dollars, simulated_bill
from ctxaudit.trace import Block, Call, Chain, Kind, by_session, unvisited

DISTINCT_LINE = 24  # characters; shorter lines recur by chance
SAME = 0.8  # of a result's lines, for it to be what was cut
NEARBY = 50  # summaries before a cut among which its own is looked for
SAMPLE = 8  # summaries that are looked for in the calls after them
_QUOTE = 80  # characters by which a summary is known again


class Compaction(Shown):
    """Cuts and summaries of history."""

    @cached_property
    def ratio(self) -> float:
        """The messages' size before a compaction over their size after it, at the median."""
        ratios = (compaction_ratio(call, self._log.previous(call)) for call in self._shown)
        if not (found := [ratio for ratio in ratios if ratio]):
            raise NotShown("a compaction")
        return median(found)

    @cached_property
    def _cuts(self) -> dict[int, Cut]:
        return {cut.after.number: cut for cut in cuts_in(self._shown, self._log)}

    @cached_property
    def _cut_sessions(self) -> list[list[Call]]:
        names = {cut.after.session for cut in self._cuts.values()}
        return list(by_session(call for call in self._shown if call.session in names).values())

    def refetched(self, steps: int) -> Hits:
        """Tool results that bring back, within that many steps of a cut, what it removed.
        Facts: `by_tool` (names with tokens).
        """
        found = [entry for calls in self._cut_sessions for entry in self._refetched(calls, steps)]
        sizes = [call.scaled(link.block.tokens) for call, link in found]
        tools = (tool_of(link) for _, link in found)
        facts = {"by_tool": ranking(zip(tools, sizes, strict=True))}
        return self._hits(
            Hit(call, size, (Place(call, "messages", link, note="fetched again"),), facts)
            for (call, link), size in zip(found, sizes, strict=True)
        )

    def _refetched(self, calls: list[Call], steps: int) -> Iterator[tuple[Call, Chain]]:
        lost: dict[str, int] = {}  # lines, by the step at which they were cut
        visited: set[Chain] = set()
        known: set[int] = set()
        for step, call in enumerate(calls):
            if cut := self._cuts.get(call.number):
                removed = cut.removed
                lost |= {line: step for block in removed for line in _lines(block)}
                known -= {
                    block.digest for block in removed
                }  # with no call ids, it comes back as is
            for link in unvisited(call.messages, visited):
                if link.block.digest in known or not is_result(link):
                    continue
                known.add(link.block.digest)
                lines = _lines(link.block) if lost else set()
                back = sum(0 < step - lost.pop(line, step) <= steps for line in lines)
                if lines and back >= SAME * len(lines):
                    yield call, link

    def on_main_model(self, saving: float) -> Hits:
        """Calls that summarize with the model that does the main work, where its vendor's small
        model would save that share of their cost. The main work is calls that use the summaries, or
        a greater number that carry history or retrieved text. Facts: `model`, `cheaper`.
        """
        catalog, hits = self._log.catalog, []
        for call in self._shown:
            if self._model(call).cheaper and not call.rejected and condenses(call):
                moved, paid = on_cheaper_model(call, catalog), self._log.replay.costs[call.number]
                # The small model does not share the main one's cache.
                cost = simulated_bill([moved], catalog, caching=False).cost
                pays = paid and cost and cost <= paid * (1 - saving)
                if pays and call.model in self._log.derived(_main_models):
                    facts = {"model": call.model, "cheaper": moved.model}
                    place = Place(call, "messages", call.messages, note="asks for a summary")
                    hits.append(Hit(call, call.input_tokens, (place,), facts))
        return self._hits(hits)

    @cached_property
    def unpaid(self) -> Hits:
        """The calls that follow a summary, where summaries cost more than the input that they
        saved and the window did not need them. Facts: `cost_usd`, `saved_usd`.
        """
        summaries = self._log.derived(_summaries) if self._cuts else []
        cost = gain = 0
        hits = []
        for calls in self._cut_sessions if summaries else ():
            paid = {c.number: self._summary_cost(c, summaries) for c in calls}
            saved = self._saved(calls) if any(paid.values()) else None
            if saved is not None:
                cost += sum(paid.values())
                gain += saved
                hits += [call for call in calls if paid[call.number]]
        if cost <= gain:
            return self._hits([])
        facts = {"cost_usd": dollars(cost), "saved_usd": dollars(gain)}
        places = tuple(Place(call) for call in hits[:SHOWN])
        return self._hits(Hit(call, 0, places, facts) for call in hits)

    def _summary_cost(self, call: Call, summaries: list[tuple[int, str]]) -> int:
        """Of the call that wrote the summary which this one is the first to carry."""
        if not (cut := self._cuts.get(call.number)):
            return 0
        links = [*call.system.back(), *call.messages.since(cut.shared.depth)]
        text = "\n".join(link.block.text for link in links if link.block.kind is Kind.TEXT)
        end = bisect(summaries, (call.number, ""))
        for number, quote in reversed(summaries[max(0, end - NEARBY) : end]):
            if number >= cut.before.number and quote in text:
                return self._log.replay.costs[number] or 0
        return 0

    def _saved(self, calls: list[Call]) -> int | None:
        """What resending the cut history would have cost. None if it would not have fitted."""
        freed = saved = 0
        for call in calls:
            if cut := self._cuts.get(call.number):
                added = cut.before.reply_tokens + call.messages.block.tokens
                freed += max(0, cut.before.input_tokens + added - call.input_tokens)
            whole, window = call.input_tokens + freed, self._log.catalog.window(call)
            rates = self._log.catalog.rates(call, whole)
            if not (rates and window) or whole > window / 2:
                return None
            cache = self._model(call).cache
            cached = (
                cache and whole >= cache.minimum and (call.is_marked or not cache.needs_markers)
            )
            saved += freed * (rates.read if cached else rates.input)
        return saved


def _lines(block: Block) -> set[str]:
    lines = block.text.replace("\\n", "\n").splitlines() if holds_result(block) else ()
    return {line for line in map(str.strip, lines) if len(line) >= DISTINCT_LINE}


def _main_models(log: Log) -> set[str]:
    """Those whose work the summaries serve. Where none does, summarizing is the product."""
    calls = log.trace.calls
    lead: Counter[str] = Counter()  # of calls with something to condense, over those that do it
    for call in calls:
        has_context = call.messages.items > 1 or call.messages.tally.retrieved
        lead[call.model] += -1 if condenses(call) else bool(has_context)
    models = {model for model, count in lead.items() if count > 0}
    # Sources may be condensed one by one, in more calls than use them.
    summaries = log.derived(_summaries)
    for number, quote in summaries[:: 1 + len(summaries) // SAMPLE]:
        visited: set[Chain] = set()
        for call in calls[number + 1 : number + NEARBY] if len(quote) >= DISTINCT_LINE else ():
            if call.model not in models and not condenses(call):
                links = unvisited(call.system, visited) + unvisited(call.messages, visited)
                if any(quote in link.block.text for link in links):
                    models.add(call.model)
    return models


def _summaries(log: Log) -> list[tuple[int, str]]:
    """Each summarizing call's number, and the last words of what it wrote."""
    return [
        (call.number, quote)
        for call in log.trace.calls
        if call.reply and call.reply.blocks and condenses(call)
        if (quote := call.reply.blocks[-1].text[-2 * _QUOTE :][:_QUOTE].strip())
    ]
