"""A session as a chart shows it: its growth, pauses, compactions and cache misses."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from ctxaudit.analysis.anatomy import misses_of
from ctxaudit.analysis.budget.fit import fit
from ctxaudit.analysis.cache.sources import seconds_between
from ctxaudit.analysis.history.threads import CallSeries
from ctxaudit.analysis.log import Log
from ctxaudit.attribution.causes import follows_compaction, follows_pause
from ctxaudit.excerpts import clean
from ctxaudit.replay import dollars
from ctxaudit.results.causes import CAUSES
from ctxaudit.results.spend import folder_name, session_name
from ctxaudit.trace import Call, grouped

MAX_BARS = 300  # that a longer session is drawn in


class SessionView:
    def __init__(self, thread: CallSeries, log: Log) -> None:
        calls = thread.calls
        largest = max(calls, key=lambda call: call.input_tokens)
        self.name = thread.session and session_name(thread.session, log)
        self.project = clean(folder_name(largest.project))
        self.prompt, self.start = clean(largest.prompt), _place(calls[0])
        self.models = sorted({clean(call.model) or "an unknown model" for call in calls})
        self.bill = log.replay.bill_of(calls)
        self.cost = None if self.bill.unpriced else dollars(self.bill.cost)
        self.peak = largest.input_tokens
        self.window = found.window if (found := fit(largest, log)) else None
        self.is_logged = all(call.usage and call.usage.read is not None for call in calls)
        self.step = step = ceil(len(calls) / MAX_BARS)
        self.bars = [Bar(n, calls[n : n + step], log) for n in range(0, len(calls), step)]
        self.misses = _by_cause(calls, log)
        self.pauses = [pause for bar in self.bars for pause in bar.pauses]
        self.compactions = sum(bar.compactions for bar in self.bars)
        self.subagent_calls = sum(call.subagent for call in calls)


class Bar:
    """The mean of some calls in a row. A sample of peaks or misses would hide the reads."""

    def __init__(self, start: int, calls: Sequence[Call], log: Log) -> None:
        billed = [log.replay.billed[call.number] for call in calls]
        self.start, self.end = start, start + len(calls)
        self.input = fmean(call.input_tokens for call in calls)
        self.read = min(self.input, fmean(each.read for each in billed))
        self.cached = min(self.input, fmean(each.cached for each in billed))
        pairs = ((call, log.previous(call)) for call in calls)
        self.pauses = [seconds_between(b, c) for c, b in pairs if b and follows_pause(c, b, log)]
        self.compactions = sum(follows_compaction(call, log) for call in calls)
        lost = [sum(miss.tokens for miss in misses_of(call, log)) for call in calls]
        worst = lost.index(max(lost))
        self.number, self.place = start + worst + 1, _place(calls[worst])
        self.misses = [(miss.tokens, CAUSES[miss.cause]) for miss in misses_of(calls[worst], log)]


def _by_cause(calls: Sequence[Call], log: Log) -> list[tuple[int, int, str, str]]:
    """The tokens, the calls, the cause and the place of the worst, the most tokens first."""
    found = ((miss, call) for call in calls for miss in misses_of(call, log))
    totals = []
    for cause, misses in grouped(found, lambda each: CAUSES[each[0].cause]).items():
        _, worst = max(misses, key=lambda each: each[0].tokens)
        totals.append((sum(miss.tokens for miss, _ in misses), len(misses), cause, _place(worst)))
    return sorted(totals, reverse=True)


def _place(call: Call) -> str:
    return f"{clean(call.file)}:{call.line}"
