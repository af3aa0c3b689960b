"""From the log's money to a month's."""

from dataclasses import dataclass

from ctxaudit.trace import Trace

DAY = 24 * 3600
MONTH_DAYS = 30


@dataclass(frozen=True)
class Projection:
    unit: str  # "month" or "1,000 calls"
    calls: float  # in that unit
    basis: str  # in words
    logged_calls: int

    def of(self, picodollars: int | None) -> int | None:
        return None if picodollars is None else round(picodollars * self.calls / self.logged_calls)


def project(trace: Trace, calls_per_day: float | None) -> Projection:
    calls = len(trace.calls)
    if calls_per_day:
        basis = f"{calls_per_day:,.15g} calls a day, as given"
        return Projection("month", calls_per_day * MONTH_DAYS, basis, calls)
    times = [call.time for call in trace.calls if call.time is not None]
    days = (times[-1] - times[0]) / DAY if times else 0
    if days < 1:
        reason = "spans under a day" if times else "has no timestamps"
        return Projection("1,000 calls", 1000, f"the log {reason}", calls)
    return Projection("month", calls / days * MONTH_DAYS, f"the log's {days:,.1f} days", calls)
