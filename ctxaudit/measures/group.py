"""The base of every group of measures."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ctxaudit.analysis.hits import F, Hit, Hits, Place
from ctxaudit.analysis.log import Log, needed
from ctxaudit.analysis.survey import Survey
from ctxaudit.catalog import Model
from ctxaudit.trace import Call, Gap


class MeasureGroup:
    """Measures of a call, a session or a prompt: some calls of one prompt, in order.

    Each public name of a subclass is a measure, and its docstring is its documentation: a
    `cached_property`, or a method where it takes thresholds. Everything else starts with `_`.
    """

    def __init__(self, calls: Sequence[Call], log: Log, survey: Survey | None = None) -> None:
        self._calls, self._log, self._model = calls, log, log.catalog.of
        self._survey = survey or log.survey_of(calls)

    def _hits(self, hits: Iterable[Hit[F]], among: int | None = None) -> Hits[F]:
        return Hits(hits, len(self._calls) if among is None else among)

    def _alike(self, sizes: Iterable[tuple[Call, int]], facts: F, *places: Place) -> Hits[F]:
        """A hit for each call and its tokens at stake, all with the facts of the worst."""
        return self._hits(Hit(call, size, places, facts) for call, size in sizes)

    def _showing(self, *gaps: Gap) -> Sequence[Call]:
        """The calls whose log has none of those gaps. There must be some."""
        return needed(self._survey.showing(*gaps), gaps[0].value)

    def _to_models(self, wanted: Callable[[Model], object]) -> Sequence[Call]:
        """The calls to such models. Each model is asked about once."""
        models = set(filter(wanted, self._survey.models))
        if models == self._survey.models:
            return self._calls
        return [call for call in self._calls if self._model(call) in models] if models else []

    @cached_property
    def _with_prompts(self) -> Sequence[Call]:
        return needed(self._survey.showing(Gap.PROMPT), "prompts")

    def _with_prompts_if(self, could_have_hits: object) -> Sequence[Call]:
        """None where the survey shows that there is nothing to find, so that no call is read."""
        calls = self._with_prompts
        return calls if could_have_hits else ()
