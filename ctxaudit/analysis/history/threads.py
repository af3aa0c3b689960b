"""The runs of calls that cost the most."""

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


def costliest_threads(log: Log, count: int) -> list[CallSeries]:
    """A prompt's second costliest counts for half, and so on, to make room for other prompts."""

    def weight(thread: CallSeries) -> int:
        bill = log.replay.bill_of(thread.calls)
        return (bill.cost or 0) if log.replay.bill.cost else bill.input

    weighed: list[tuple[float, CallSeries]] = []
    for calls in log.reported.values():
        served = [call for call in calls if not call.rejected and call.input_tokens]
        long = {name: run for name, run in by_session(served).items() if len(run) >= MIN_CALLS}
        threads = [CallSeries(name, run) for name, run in long.items()]
        if len(short := [call for call in served if call.session not in long]) >= MIN_CALLS:
            threads.append(CallSeries(None, short))
        costliest = enumerate(nlargest(count, threads, key=weight), 1)
        weighed += ((weight(thread) / rank, thread) for rank, thread in costliest)
    chosen = (thread for _, thread in nlargest(count, weighed, key=lambda pair: pair[0]))
    return sorted(chosen, key=lambda thread: (thread.session is None, -weight(thread)))
