"""The runs of calls that take the most input."""

from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call, by_session

MIN_CALLS = 3


class CallSeries(NamedTuple):
    """One session of a prompt, or with no `session`, all of its sessions too short to grow."""

    session: str | None
    calls: Sequence[Call]

    @property
    def tokens(self) -> int:
        return sum(call.input_tokens for call in self.calls)


def largest_threads(log: Log, count: int) -> list[CallSeries]:
    """A prompt's second largest counts for half, and so on, to make room for other prompts."""
    weighed: list[tuple[float, CallSeries]] = []
    for calls in log.prompts.values():
        served = [call for call in calls if not call.rejected and call.input_tokens]
        long = {name: run for name, run in by_session(served).items() if len(run) >= MIN_CALLS}
        threads = [CallSeries(name, run) for name, run in long.items()]
        if len(short := [call for call in served if call.session not in long]) >= MIN_CALLS:
            threads.append(CallSeries(None, short))
        largest = nlargest(count, threads, key=lambda thread: thread.tokens)
        weighed += ((thread.tokens / rank, thread) for rank, thread in enumerate(largest, 1))
    chosen = (thread for _, thread in nlargest(count, weighed, key=lambda pair: pair[0]))
    return sorted(chosen, key=lambda thread: (thread.session is None, -thread.tokens))
