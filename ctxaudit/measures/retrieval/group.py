"""The base of the groups of measures that need chunks."""

from functools import cached_property

from ctxaudit.analysis.log import needed
from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.analysis.retrieval.retrievals import retrievals
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call


class RetrievalGroup(MeasureGroup):
    @cached_property
    def _found(self) -> list[tuple[Call, list[Retrieval]]]:
        if not self._survey.holds.retrieved:
            return []
        calls = (call for call in self._calls if not call.rejected)
        return [(call, found) for call in calls if (found := retrievals(call, self._log))]

    @property
    def _with_chunks(self) -> list[tuple[Call, list[Retrieval]]]:
        return needed(self._found, "retrieved text")
