"""Tokens to money."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from ctxaudit.catalog import PICODOLLARS, Catalog, Rates
from ctxaudit.replay.simulate import NOTHING, Tokens, as_billed, simulate
from ctxaudit.trace import Call, Trace

# How a logged cost is taken to divide, on a model with no list price.
USUAL_PROPORTIONS = Rates(input=1, output=4, read=1, write=1, long_write=1)


def dollars(picodollars: float | None) -> float | None:
    return None if picodollars is None else picodollars / PICODOLLARS


@dataclass(frozen=True)
class Bill:
    calls: int = 0
    input: int = 0
    output: int = 0
    read: int = 0
    write: int = 0
    cost: int | None = None  # picodollars, for the calls that have a price; None if none has
    unpriced: int = 0  # calls

    @classmethod
    def of(cls, tokens: Sequence[Tokens], costs: Iterable[int | None]) -> "Bill":
        known = [cost for cost in costs if cost is not None]
        unpriced = len(tokens) - len(known)
        sums = (sum(map(attrgetter(name), tokens)) for name in ("input", "output", "read", "write"))
        # Rejected calls cost nothing whatever the price, so alone they do not make a bill known.
        cost = sum(known) if any(known) or not unpriced else None
        return cls(len(tokens), *sums, cost=cost, unpriced=unpriced)  # type: ignore[misc]

    @property
    def hit_rate(self) -> float:
        return self.read / self.input if self.input else 0.0


def cost_of(call: Call, tokens: Tokens, catalog: Catalog) -> int | None:
    """Of the call, had it been billed for those tokens. A logged cost sets the scale."""
    usage = call.usage
    if not (usage and call.charged_for and is_charged(call, catalog)) or tokens is NOTHING:
        return list_cost(call, tokens, catalog)
    charged, logged, tier = usage.cost or 0, as_billed(call, NOTHING), call.charged_for[1]
    # A cache that the usage is silent on was no part of the charge.
    tokens = tokens._replace(read=0) if usage.read is None else tokens
    tokens = tokens._replace(write=0, long_write=0) if usage.write is None else tokens
    if not charged or (tokens.amounts == logged.amounts and tier == call.options.tier):
        return charged
    sent = call._replace(options=call.options._replace(tier=tier))
    was, now = list_cost(sent, logged, catalog), list_cost(call, tokens, catalog)
    if not was:
        was, now = logged.cost(USUAL_PROPORTIONS), tokens.cost(USUAL_PROPORTIONS)
    elif now is not None and usage.has_fees and charged > was:
        return charged + now - was  # a fee does not shrink with the prompt
    return None if now is None else charged * now // max(1, was)


def is_charged(call: Call, catalog: Catalog) -> bool:
    """Whether its cost goes by the logged one. Prices or a date that the user set come first."""
    if not (call.charged_for and call.usage) or call.usage.cost is None or call.rejected:
        return False
    is_overruled = catalog.of(call).own_prices or catalog.settings.price_date
    return call.model == call.charged_for[0] and not (call.usage.cost and is_overruled)


def list_cost(call: Call, tokens: Tokens, catalog: Catalog) -> int | None:
    if tokens is NOTHING:
        return 0
    rates = catalog.rates(call, min(tokens.input, call.input_tokens) or tokens.input)
    if rates is None:
        return None
    cost = tokens.cost(rates)
    for model, used in call.usage.side_steps if call.usage else ():
        # It is in `tokens` at the call's rates, but has a model and a size of its own.
        step = call._replace(model=model or call.model, usage=used)
        if own := catalog.rates(step, used.input):
            billed = as_billed(step, NOTHING)
            cost = max(0, cost + billed.cost(own) - billed.cost(rates))
    return cost


def priced(calls: Sequence[Call], tokens: Sequence[Tokens], catalog: Catalog) -> Bill:
    return Bill.of(tokens, (cost_of(c, t, catalog) for c, t in zip(calls, tokens, strict=True)))


def simulated_bill(calls: Sequence[Call], catalog: Catalog, *, caching: bool = True) -> Bill:
    return priced(calls, simulate(calls, catalog, caching=caching), catalog)


class Replay:
    """A trace, as simulated and as billed. The lists are indexed by `Call.number`."""

    def __init__(self, trace: Trace, catalog: Catalog) -> None:
        self.trace, self.catalog = trace, catalog
        calls = trace.calls
        self.simulated = simulate(calls, catalog)
        self.billed = list(map(as_billed, calls, self.simulated))
        self.costs = [cost_of(c, t, catalog) for c, t in zip(calls, self.billed, strict=True)]
        self.bill = self._summed(trace.reported)

    def bill_of(self, calls: Sequence[Call]) -> Bill:
        """Of those that are reported."""
        if len(calls) < len(self.billed):
            calls = [call for call in calls if not call.left_out]
        return self.bill if len(calls) >= self.bill.calls else self._summed(calls)

    def _summed(self, calls: Sequence[Call]) -> Bill:
        numbers = [call.number for call in calls]
        tokens = list(map(self.billed.__getitem__, numbers))
        return Bill.of(tokens, map(self.costs.__getitem__, numbers))
