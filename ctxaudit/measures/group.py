"""The base of every group of measures."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ctxaudit.analysis.hits import Hit, Hits
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.catalog import Model
from ctxaudit.trace import Call, Gap


class MeasureGroup:
    """Measures of a call, a session or a prompt: some calls of one prompt, in order.

    Each public member of a subclass is a measure, and its docstring is its documentation: a
    `cached_property`, or a method where it takes thresholds. Everything else starts with `_`.
    """

    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self._calls, self._log = calls, log

    def _model(self, call: Call) -> Model:
        return self._log.catalog.of(call)

    def _hits(self, hits: Iterable[Hit], among: int | None = None) -> Hits:
        return Hits(hits, len(self._calls) if among is None else among)


class Shown(MeasureGroup):
    @cached_property
    def _shown(self) -> list[Call]:
        calls = [call for call in self._calls if Gap.PROMPT not in call.gaps]
        if not calls:
            raise NotShown("prompts")
        return calls
