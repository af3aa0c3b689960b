"""The base of the topics that need chunks."""

from collections.abc import Callable
from functools import cache, cached_property

from ctxaudit.analysis.hits import Place
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.analysis.retrieval.retrieval import Retrieval, Sent
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call


def retrievals(call: Call, log: Log) -> list[Retrieval]:
    """What was retrieved for the call's latest turn, with its scores."""
    if not (call.system.tally.retrieved or call.messages.tally.retrieved):
        return []
    return log.derived(_by_number)(call.number)


def _by_number(log: Log) -> Callable[[int], list[Retrieval]]:
    calls, of_prompt = log.trace.calls, cache(lambda prompt: Retrievals(log.prompts[prompt]))
    return cache(lambda number: of_prompt(calls[number].prompt).of(calls[number]))


def place(call: Call, sent: Sent, note: str) -> Place:
    is_system = call.system.cut(sent.link.depth).digest == sent.link.digest
    return Place(call, "system" if is_system else "messages", sent.link, sent.chunk.whole, note)


class Sourced(MeasureGroup):
    @cached_property
    def _found(self) -> list[tuple[Call, list[Retrieval]]]:
        calls = (c for c in self._calls if c.system.tally.retrieved or c.messages.tally.retrieved)
        pairs = ((call, retrievals(call, self._log)) for call in calls if not call.rejected)
        return [pair for pair in pairs if pair[1]]

    @property
    def _sourced(self) -> list[tuple[Call, list[Retrieval]]]:
        """The calls that send chunks, each with its retrievals."""
        if not self._found:
            raise NotShown("retrieved text")
        return self._found
