"""A session as the page shows it: a chart, and its cache misses by cause."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from shlex import quote
from typing import NamedTuple

from ctxaudit.measures import Log
from ctxaudit.measures.cache import reuse_of
from ctxaudit.measures.fit import fit
from ctxaudit.measures.growth import Thread
from ctxaudit.replay import Bill, dollars
from ctxaudit.reports.causes import CAUSES
from ctxaudit.reports.excerpts import clean
from ctxaudit.reports.html.chart import Point, growth_chart
from ctxaudit.trace import Call

STRETCHES = 300  # that a longer session is drawn in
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
    model: str
    bill: Bill
    cost: float | None
    peak: int
    window: int | None
    draws_window: bool
    is_logged: bool
    is_sampled: bool
    misses: Sequence[Missed]
    chart: str


def session(thread: Thread, log: Log) -> Session:
    calls = thread.calls
    peak = max(calls, key=lambda call: call.input_tokens)
    window = found.window if (found := fit(peak, log)) else None
    draws_window = window is not None and window <= FAR * peak.input_tokens
    bill = log.replay.bill_of(calls)
    points = [_point(index + 1, calls[index], log) for index in _sample(calls, log)]
    return Session(
        name=thread.session and clean(thread.session),
        prompt=clean(peak.prompt),
        start=_place(calls[0]),
        model=clean(peak.model),
        bill=bill,
        cost=None if bill.unpriced else dollars(bill.cost),
        peak=peak.input_tokens,
        window=window,
        draws_window=draws_window,
        is_logged=all(call.usage and call.usage.read is not None for call in calls),
        is_sampled=len(points) < len(calls),
        misses=_by_cause(calls, log),
        chart=growth_chart(points, window if draws_window else None),
    )


def _sample(calls: Sequence[Call], log: Log) -> list[int]:
    """The ends, and of each stretch its largest call and its worst miss."""
    indexes, size = range(len(calls)), ceil(len(calls) / STRETCHES)
    kept = {0, len(calls) - 1}
    for start in indexes[::size]:
        stretch = indexes[start : start + size]
        kept.add(max(stretch, key=lambda index: calls[index].input_tokens))
        kept.add(max(stretch, key=lambda index: _missed(calls[index], log)))
    return sorted(kept)


def _missed(call: Call, log: Log) -> int:
    reuse = reuse_of(call, log)
    return sum(miss.tokens for miss in reuse.misses) if reuse else 0


def _point(number: int, call: Call, log: Log) -> Point:
    billed, reuse, size = log.replay.billed[call.number], reuse_of(call, log), call.input_tokens
    misses = (
        (f"{m.tokens:,} tokens missed: {CAUSES[m.cause]}" for m in reuse.misses) if reuse else ()
    )
    said = "\n".join(misses)
    note = said and f"Call {number:,}, {_place(call)}\n{said}"
    return Point(number, size, min(size, billed.read), min(size, billed.read + billed.write), note)


def _by_cause(calls: Sequence[Call], log: Log) -> list[Missed]:
    found: dict[str, list[tuple[int, Call]]] = defaultdict(list)
    for call in calls:
        for miss in reuse.misses if (reuse := reuse_of(call, log)) else ():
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
