"""The base of every group of measures."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ctxaudit.analysis.hits import F, Hit, Hits, Place
from ctxaudit.analysis.log import Log, needed
from ctxaudit.trace import Call, Gap


class MeasureGroup:
    """Measures of a call, a session or a prompt: some calls of one prompt, in order.

    Each public name of a subclass is a measure, and its docstring is its documentation: a
    `cached_property`, or a method where it takes thresholds. Everything else starts with `_`.
    """

    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self._calls, self._log, self._model = calls, log, log.catalog.of

    def _hits(self, hits: Iterable[Hit[F]], among: int | None = None) -> Hits[F]:
        return Hits(hits, len(self._calls) if among is None else among)

    def _alike(self, sizes: Iterable[tuple[Call, int]], facts: F, *places: Place) -> Hits[F]:
        """A hit for each call and its tokens at stake, all with the facts of the worst."""
        return self._hits(Hit(call, size, places, facts) for call, size in sizes)

    def _showing(self, *gaps: Gap) -> list[Call]:
        """The calls whose log has none of those gaps. There must be some."""
        return needed([call for call in self._calls if call.gaps.isdisjoint(gaps)], gaps[0].value)

    @cached_property
    def _with_prompts(self) -> list[Call]:
        return needed([call for call in self._calls if Gap.PROMPT not in call.gaps], "prompts")
