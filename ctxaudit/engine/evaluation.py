"""What a variant comes to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import starmap
from typing import NamedTuple

from ctxaudit.analysis.projection import billed_calls
from ctxaudit.catalog import Catalog
from ctxaudit.engine.editing import Effect
from ctxaudit.engine.variant import Edit, Variant
from ctxaudit.replay import Bill, Replay, Tokens, cost_of
from ctxaudit.trace import Call, grouped


class CacheMoney(NamedTuple):
    """Picodollars, against the price of plain input."""

    saved: int  # by reads
    premium: int  # paid for writes


@dataclass(frozen=True, eq=False)
class Evaluation:
    variant: Variant
    effects: Mapping[Edit, Effect]
    calls: Sequence[Call]
    tokens: Sequence[Tokens]  # one for each call
    catalog: Catalog
    before: Bill | None = None  # of the same calls as they were logged
    overflows: int | None = None  # calls that do not fit; None where that is unknown
    replay: Replay | None = None  # of the log, which has the costs of calls that are as they were

    @property
    def saving(self) -> int | None:
        """Negative where it costs more; None where a price is unknown."""
        before, after = self.before, self.bill
        if before is None or before.cost is None or after.cost is None:
            return None
        return before.cost - after.cost if after.unpriced <= before.unpriced else None

    @cached_property
    def by_label(self) -> dict[Edit, Effect]:
        """The effects, with one rule's change in several prompts added up under the first."""
        alike = grouped(self.effects, lambda each: (each.label, each.name)).values()
        return {same[0]: reduce(Effect.plus, (self.effects[e] for e in same)) for same in alike}

    @cached_property
    def costs(self) -> list[int | None]:
        return list(starmap(self._cost, zip(self.calls, self.tokens, strict=True)))

    def _cost(self, call: Call, tokens: Tokens) -> int | None:
        replay, number = self.replay, call.number
        if replay and tokens is replay.billed[number] and call is replay.trace.calls[number]:
            return replay.costs[number]
        return cost_of(call, tokens, self.catalog)

    @cached_property
    def bill(self) -> Bill:
        return Bill.of(self.tokens, self.costs)

    @cached_property
    def own_calls(self) -> list[Call]:
        """The application's, without those that a change added."""
        return [call for call in self.calls if call.number >= 0]

    @cached_property
    def billed(self) -> int:
        return billed_calls(self.calls, self.costs)

    @cached_property
    def unpriced(self) -> set[str]:
        """The models with no known price."""
        return {c.model for c, cost in zip(self.calls, self.costs, strict=True) if cost is None}

    @cached_property
    def added_cost(self) -> int | None:
        """Of the calls that summarize, compact or report."""
        costs = [cost for c, cost in zip(self.calls, self.costs, strict=True) if c.number < 0]
        return None if None in costs else sum(filter(None, costs))

    @cached_property
    def cache_money(self) -> CacheMoney:
        saved = premium = 0
        for call, tokens in zip(self.calls, self.tokens, strict=True):
            if tokens.cached and (rates := self.catalog.rates(call, tokens.input)):
                written = Tokens(tokens.write, write=tokens.write, long_write=tokens.long_write)
                saved += tokens.read * (rates.input - rates.read)
                premium += written.cost(rates) - tokens.write * rates.input
        return CacheMoney(saved, premium)

    def per_call(self, cost: int | None) -> float | None:
        """The application's calls bear the cost of those that a change adds."""
        return None if cost is None or not self.billed else cost / self.billed

    def cost_beside(self, other: "Evaluation") -> int | None:
        """Unknown where it leaves out calls that the other prices: that would pass for a saving."""
        return self.bill.cost if self.unpriced <= other.unpriced else None

    def saving_over(self, other: "Evaluation") -> int | None:
        """Negative where it costs more. Unknown unless both price the same calls."""
        mine, theirs = self.cost_beside(other), other.cost_beside(self)
        return None if mine is None or theirs is None else theirs - mine


Run = Callable[[Variant], Evaluation]
