"""What some calls add up to, as every report gives it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxaudit.replay import Replay, dollars
from ctxaudit.trace import Call


@dataclass(frozen=True)
class Totals:
    """`input_tokens` includes cache reads and writes. `cost_usd` leaves out the unpriced calls."""

    calls: int
    sessions: int
    rejected_calls: int
    unpriced_calls: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost_usd: float | None
    cost_per_call_usd: float | None

    @property
    def served(self) -> int:
        return max(1, self.calls - self.rejected_calls)

    @property
    def hit_rate(self) -> float:
        return self.cache_read_tokens / (self.input_tokens or 1)


@dataclass(frozen=True)
class TotalsWithSavings(Totals):
    """The savings are those of the errors' and warnings' remedies, made together."""

    saving_usd: float | None
    safe_saving_usd: float | None


def totals_of(calls: Sequence[Call], replay: Replay) -> Totals:
    calls = [call for call in calls if call.is_sent] if calls and calls[0].rendering else calls
    bill, rejected = replay.bill_of(calls), sum(call.rejected for call in calls)
    served, is_priced = len(calls) - rejected, bill.cost is not None and not bill.unpriced
    return Totals(
        calls=len(calls),
        sessions=len({call.session for call in calls}),
        rejected_calls=rejected,
        unpriced_calls=bill.unpriced,
        input_tokens=bill.input,
        cache_read_tokens=bill.read,
        cache_write_tokens=bill.write,
        output_tokens=bill.output,
        cost_usd=dollars(bill.cost),
        cost_per_call_usd=dollars((bill.cost or 0) / served) if served and is_priced else None,
    )
