"""What some calls add up to, as every report gives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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


class CallSums(NamedTuple):
    """Totals in a form that adds up, for calls that share no session."""

    calls: int = 0
    sessions: int = 0
    rejected: int = 0
    unpriced: int = 0
    input: int = 0
    read: int = 0
    write: int = 0
    output: int = 0
    known_cost: int = 0  # picodollars

    @classmethod
    def of(cls, calls: Sequence[Call], replay: Replay) -> "CallSums":
        calls = [call for call in calls if call.is_sent] if calls and calls[0].rendering else calls
        bill, rejected = replay.bill_of(calls), len([call for call in calls if call.rejected])
        counts = len(calls), len({call.session for call in calls}), rejected, bill.unpriced
        return cls(*counts, bill.input, bill.read, bill.write, bill.output, bill.cost or 0)

    @property
    def cost(self) -> int | None:
        return self.known_cost if self.known_cost or not self.unpriced else None

    @property
    def totals(self) -> Totals:
        served = 0 if self.unpriced else self.calls - self.rejected
        return Totals(
            calls=self.calls,
            sessions=self.sessions,
            rejected_calls=self.rejected,
            unpriced_calls=self.unpriced,
            input_tokens=self.input,
            cache_read_tokens=self.read,
            cache_write_tokens=self.write,
            output_tokens=self.output,
            cost_usd=dollars(self.cost),
            cost_per_call_usd=dollars(self.known_cost / served) if served else None,
        )


def totals_of(calls: Sequence[Call], replay: Replay) -> Totals:
    return CallSums.of(calls, replay).totals
