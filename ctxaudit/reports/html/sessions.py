"""A session as the page shows it: a chart, and its cache misses by cause."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from shlex import quote
from statistics import fmean
from typing import NamedTuple

from ctxaudit.analysis.anatomy import misses_of
from ctxaudit.analysis.budget.fit import fit
from ctxaudit.analysis.history.threads import CallSeries
from ctxaudit.analysis.log import Log
from ctxaudit.excerpts import clean
from ctxaudit.replay import Bill, dollars
from ctxaudit.reports.causes import CAUSES
from ctxaudit.reports.html.chart import Bar, growth_chart
from ctxaudit.trace import Call

MAX_BARS = 300  # that a longer session is drawn in
FAR = 8  # a window this many times the largest call would flatten the chart


class Missed(NamedTuple):
    tokens: int
    calls: int
    cause: str
    worst: str  # file and line, as a shell takes them


@dataclass(frozen=True)
class Session:
    name: str | None
    prompt: str
    start: str  # file and line
    models: Sequence[str]
    bill: Bill
    cost: float | None
    peak: int
    window: int | None
    draws_window: bool
    is_logged: bool
    step: int  # calls to a bar
    misses: Sequence[Missed]
    chart: str


def session(thread: CallSeries, log: Log) -> Session:
    calls = thread.calls
    peak = max(calls, key=lambda call: call.input_tokens)
    window = found.window if (found := fit(peak, log)) else None
    draws_window = window is not None and window <= FAR * peak.input_tokens
    bill = log.replay.bill_of(calls)
    step = ceil(len(calls) / MAX_BARS)
    bars = [_bar(n + 1, calls[n : n + step], log) for n in range(0, len(calls), step)]
    return Session(
        name=thread.session and clean(thread.session),
        prompt=clean(peak.prompt),
        start=_place(calls[0]),
        models=sorted(clean(name) or "an unknown model" for name in {c.model for c in calls}),
        bill=bill,
        cost=None if bill.unpriced else dollars(bill.cost),
        peak=peak.input_tokens,
        window=window,
        draws_window=draws_window,
        is_logged=all(call.usage and call.usage.read is not None for call in calls),
        step=step,
        misses=_by_cause(calls, log),
        chart=growth_chart(bars, window if draws_window else None),
    )


def _bar(first: int, calls: Sequence[Call], log: Log) -> Bar:
    """Means keep the areas true: a sample of peaks or misses would hide the reads."""
    billed = [log.replay.billed[call.number] for call in calls]
    size = fmean(call.input_tokens for call in calls)
    read, written = fmean(each.read for each in billed), fmean(each.write for each in billed)
    number, worst = max(
        enumerate(calls, first), key=lambda each: sum(m.tokens for m in misses_of(each[1], log))
    )
    said = [
        f"{miss.tokens:,} tokens missed: {CAUSES[miss.cause]}" for miss in misses_of(worst, log)
    ]
    note = "\n".join([f"Call {number:,}, {_place(worst)}", *said]) if said else ""
    return Bar(first, len(calls), size, min(size, read), min(size, read + written), note)


def _by_cause(calls: Sequence[Call], log: Log) -> list[Missed]:
    found: dict[str, list[tuple[int, Call]]] = defaultdict(list)
    for call in calls:
        for miss in misses_of(call, log):
            found[CAUSES[miss.cause]].append((miss.tokens, call))
    totals = []
    for cause, misses in found.items():
        _, worst = max(misses, key=lambda miss: miss[0])
        totals.append(
            Missed(sum(size for size, _ in misses), len(misses), cause, quote(_place(worst)))
        )
    return sorted(totals, reverse=True)


def _place(call: Call) -> str:
    return f"{clean(call.file)}:{call.line}"
