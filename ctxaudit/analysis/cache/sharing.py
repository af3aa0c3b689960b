"""Which calls can read what other prompts' calls wrote to a cache."""

from collections.abc import Hashable, Iterable, Set
from functools import cached_property

from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call, Chain, folding, grouped


class CacheSharing:
    """Calls share a cache entry only if they go to one model and have the same opening."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._first = folding(_first_opening, 0)

    def openings(self, calls: Iterable[Call]) -> set[Hashable]:
        return set(filter(None, map(self._opening, calls)))

    def others(self, calls: Iterable[Call], prompts: Set[str]) -> list[Call]:
        """The calls, in order, that open as one of these does and belong to other prompts."""
        alike = (self._by_opening.get(opening, ()) for opening in self.openings(calls))
        found = (call for group in alike for call in group if call.prompt not in prompts)
        return sorted(found, key=lambda call: call.number)

    @cached_property
    def _by_opening(self) -> dict[Hashable, list[Call]]:
        return grouped(self._log.trace.calls, self._opening)

    def _opening(self, call: Call) -> Hashable:
        """None for a call that no cache serves, or whose start the log does not show."""
        if call.counted.unseen_head:
            return None
        model = self._log.catalog.of(call)
        if not model.cache or call.input_tokens < model.cache.minimum:
            return None
        if call.options.instructions and not model.caches_instructions:
            return call.model, call.host
        first = self._first
        return (
            call.model,
            call.host,
            first(call.tools) or first(call.system) or first(call.messages),
        )


def _first_opening(found: int, link: Chain) -> int:
    return found or (0 if link.block.deferred else link.block.opening)
