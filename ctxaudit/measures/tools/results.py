"""Tool results: their size and their age."""

from collections.abc import Iterator
from functools import cached_property

from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.resent import SHOWN, ranking, resent
from ctxaudit.analysis.tools.results import is_result, tool_of
from ctxaudit.measures.group import Shown
from ctxaudit.trace import Call, Chain


class Results(Shown):
    """What tools returned."""

    @cached_property
    def _calls_with_results(self) -> list[Call]:
        return [c for c in self._shown if c.messages.tally.results or c.messages.tally.retrieved]

    def over(self, tokens: int, window_share: float = 1) -> Hits:
        """Calls that carry a result over that size or that share of the window. Facts: `results`
        (how many), `limit`, `by_tool` (names, each with size times sends), and the costliest
        one's `tool`, `size` and `sends`.
        """
        calls = self._calls_with_results
        if not calls:
            return self._hits([])
        largest = max(calls, key=lambda call: call.messages.tokens)
        window = self._log.catalog.window(largest)
        limit = min(tokens, window * window_share) if window else tokens
        own_limit = limit / largest.counted.scale

        def weigh(link: Chain) -> int:
            block = link.block
            return block.tokens if block.tokens > own_limit and is_result(link) else 0

        carrying, loads = resent([c for c in calls if c.messages.tokens > own_limit], weigh)
        if not loads:
            return self._hits([])
        facts = {
            "results": len(loads),
            "limit": round(limit),
            "by_tool": ranking((tool_of(load.link), load.tokens * load.sends) for load in loads),
            "tool": tool_of(loads[0].link),
            "size": loads[0].tokens,
            "sends": loads[0].sends,
        }
        places = tuple(
            Place(load.call, load.section, load.link, note=f"about {load.tokens:,} tokens")
            for load in loads[:SHOWN]
        )
        return self._hits(Hit(call, size, places, facts) for call, size in carrying)

    def stale(self, steps: int, share: float) -> Hits:
        """Calls in which results more than that many steps old are over that share of the input,
        and the provider does not clear them. Facts: `share`, `by_tool` (names with tokens).
        """
        found = list(self._stale(steps, share))
        if not found:
            return self._hits([])
        worst, old, size = max(found, key=lambda entry: entry[2])
        links = [link for link in old.back() if is_result(link)]
        scale = worst.counted.scale
        facts = {
            "share": size / worst.input_tokens,
            "by_tool": ranking((tool_of(k), round(k.block.tokens * scale)) for k in links),
        }
        largest = max(links, key=lambda link: link.block.tokens, default=old)
        places = (Place(worst, "messages", largest, note="the largest of the old results"),)
        return self._hits(Hit(call, size, places, facts) for call, _, size in found)

    def _stale(self, steps: int, share: float) -> Iterator[tuple[Call, Chain, int]]:
        counted = Steps()
        for call in self._calls_with_results:
            messages, scale, least = call.messages, call.counted.scale, share * call.input_tokens
            if messages.tally.results * scale > least and not call.options.server_edits:
                old = counted.before(messages, steps)
                if (size := round(old.tally.results * scale)) > least:
                    yield call, old, size
