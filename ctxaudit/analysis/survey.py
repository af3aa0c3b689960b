"""Cheap facts about some calls, by which a measure sees that it has nothing to find in them."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from operator import attrgetter

from msgspec.structs import astuple

from ctxaudit.catalog import Catalog, Model
from ctxaudit.trace import Call, Gap, Options
from ctxaudit.trace.chain import Tally


class Survey:
    """Each fact takes one quick pass, which all the measures of these calls share."""

    def __init__(self, calls: Sequence[Call], catalog: Catalog) -> None:
        self._calls, self._catalog = calls, catalog

    def showing(self, *gaps: Gap) -> Sequence[Call]:
        """The calls whose log has none of those gaps."""
        if self._gaps.isdisjoint(gaps):
            return self._calls
        return [call for call in self._calls if call.gaps.isdisjoint(gaps)]

    @cached_property
    def _gaps(self) -> frozenset[Gap]:
        return frozenset[Gap]().union(*set(map(attrgetter("gaps"), self._calls)))

    @cached_property
    def _kinds(self) -> list[Call]:
        """A call for each model, host and window."""
        return list({(call.model, call.host, call.window): call for call in self._calls}.values())

    @cached_property
    def models(self) -> set[Model]:
        return set(map(self._catalog.of, self._kinds))

    @cached_property
    def smallest_window(self) -> float:
        """Or limit on the input, if that is less. Infinite where none is known."""
        windows = map(self._catalog.window, self._kinds)
        inputs = (model.max_input for model in self.models)
        return min(filter(None, [*windows, *inputs]), default=inf)

    @cached_property
    def options(self) -> set[Options]:
        return set(map(attrgetter("options"), self._calls))

    @cached_property
    def rejected(self) -> list[Call]:
        return [call for call in self._calls if call.rejected]

    @cached_property
    def largest(self) -> int:
        """The most input tokens in a call."""
        return max(map(attrgetter("input_tokens"), self._calls), default=0)

    @cached_property
    def most_text(self) -> int:
        """No call has more tokens of text, by our own count or as it is billed."""
        own = max(
            call.tools.tokens + call.system.tokens + call.messages.tokens for call in self._calls
        )
        counts = set(map(attrgetter("counted.head", "counted.tail", "counted.scale"), self._calls))
        framing = max(max(0, head) + max(0, tail) for head, tail, _ in counts)
        return round((own + framing) * max(1, *(scale for *_, scale in counts))) + 1

    @cached_property
    def most_messages(self) -> int:
        return max(map(attrgetter("messages.items"), self._calls), default=0)

    @cached_property
    def holds(self) -> Tally:
        """Of each kind of content, the most in any system prompt or list of messages."""
        tallies = set(map(attrgetter("messages.tally"), self._calls))
        tallies.update(map(attrgetter("system.tally"), self._calls))
        return Tally(*map(max, zip(*map(astuple, (Tally(), *tallies)), strict=True)))
