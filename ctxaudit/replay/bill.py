"""Tokens to money."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from ctxaudit.catalog import PICODOLLARS, Catalog
from ctxaudit.replay.simulate import NOTHING, Tokens, as_billed, simulate
from ctxaudit.trace import Call, Trace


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
        sums = (sum(map(itemgetter(field), tokens)) for field in range(4))
        # Rejected calls cost nothing whatever the price, so alone they do not make a bill known.
        cost = sum(known) if any(known) or not unpriced else None
        return cls(len(tokens), *sums, cost=cost, unpriced=unpriced)  # type: ignore[misc]

    @property
    def hit_rate(self) -> float:
        return self.read / self.input if self.input else 0.0


def cost_of(call: Call, tokens: Tokens, catalog: Catalog) -> int | None:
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
        self.bill = Bill.of(self.billed, self.costs)

    def bill_of(self, calls: Sequence[Call]) -> Bill:
        if len(calls) == len(self.billed):
            return self.bill
        tokens = [self.billed[call.number] for call in calls]
        return Bill.of(tokens, (self.costs[call.number] for call in calls))
