"""From the log's money to a month's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import sub

from ctxaudit.replay import Replay
from ctxaudit.trace import Call

DAY = 24 * 3600
MONTH_DAYS = 30
FEWEST_TIMES = 6  # among fewer, none can be called a stray
STRAY_SHARE = 0.02


@dataclass(frozen=True)
class Projection:
    """Its calls are billed ones, so that none which is rejected or unpriced lowers an average."""

    unit: str  # "month" or "1,000 calls"
    calls: float  # in that unit
    basis: str  # in words
    logged_calls: int
    by_time: bool = False  # the volume is the log's own

    def of(self, picodollars: int | None) -> int | None:
        return None if picodollars is None else round(picodollars * self.calls / self.logged_calls)

    def over(self, billed: int) -> "Projection":
        """For a bill of the same traffic that covers that many calls."""
        return self if self.by_time or not billed else replace(self, logged_calls=billed)


def billed_calls(calls: Iterable[Call], costs: Iterable[int | None]) -> int:
    """The application's own calls that were served and have a price."""
    own = [c for c, cost in zip(calls, costs, strict=True) if cost is not None and c.number >= 0]
    return len([c for c in own if not (c.rejected or c.left_out) and c.is_sent])


def daily(calls: float) -> str:
    return f"{calls:,.15g} call{'s' * (calls != 1)} a day"


def stray_calls(calls: Iterable[Call]) -> list[Call]:
    """Those whose time lies so far from the rest that it is left out of the log's span."""
    timed = [call for call in calls if call.time is not None]
    span = span_of(times_of(timed))
    return timed[: span.start] + timed[span.stop :]


def times_of(calls: Iterable[Call]) -> list[float]:
    return [call.time for call in calls if call.time is not None]


def span_of(times: Sequence[float]) -> slice:
    if len(times) < FEWEST_TIMES:
        return slice(0, len(times))
    low = 1 + int(len(times) * STRAY_SHARE)
    high = len(times) - low
    core = times[low:high]
    lull = max(map(sub, core[1:], core))
    far = max(DAY / 2, 5 * lull, (core[-1] - core[0]) / 4)
    while low and times[low] - times[low - 1] <= far:
        low -= 1
    while high < len(times) and times[high] - times[high - 1] <= far:
        high += 1
    return slice(low, high)


def project(replay: Replay) -> Projection:
    trace = replay.trace
    calls = billed_calls(trace.calls, replay.costs) or len(trace.reported) or 1
    return projection_of(calls, times_of(trace.reported), replay.catalog.settings.calls_per_day)


def projection_of(calls: int, times: Sequence[float], calls_per_day: float | None) -> Projection:
    """For that many billed calls, in a log with those times, in order."""
    if calls_per_day:
        basis = f"{daily(calls_per_day)}, as given"
        return Projection("month", calls_per_day * MONTH_DAYS, basis, calls)
    times = times[span_of(times)]
    days = (times[-1] - times[0]) / DAY if times else 0
    if days < 1:
        reason = "spans under a day" if times else "has no timestamps"
        return Projection("1,000 calls", 1000, f"the log {reason}", calls)
    # Two nightly runs span one day and stand for two, so a typical lull is added.
    days += sum(((later - earlier) / DAY) ** 2 for earlier, later in pairwise(times)) / days
    basis = f"{days:,.1f} days of traffic"
    return Projection("month", calls / days * MONTH_DAYS, basis, calls, by_time=True)
