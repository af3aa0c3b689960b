"""Splits one call's bill by zone, tool and cause, each token at the price that it had there."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ctxaudit.attribution.causes import OUTPUT
from ctxaudit.attribution.layout import UNSEEN, Segment
from ctxaudit.catalog import Rates
from ctxaudit.replay import Tokens
from ctxaudit.replay.bill import USUAL_PROPORTIONS

PLAIN, READ, WRITTEN, REPLIED = range(4)


class Charge(NamedTuple):
    labels: tuple[str | None, str | None, str | None]  # its zone, tool and cause
    kind: int  # PLAIN, READ, WRITTEN or REPLIED
    tokens: float
    cost: float


def charges_of(
    tokens: Tokens,
    cost: int,
    rates: Rates | None,
    segments: Sequence[Segment],
    causes: Sequence[tuple[str | None, int]],
) -> Iterator[Charge]:
    """A cache reads from the start of the input, and writes what follows."""
    prices = _prices(tokens, cost, rates)
    segments = segments or [Segment(1, UNSEEN)]
    sizes = [segment.loose + segment.shown for segment in segments]
    # The bill may count more than one prompt holds, as where a server takes several steps.
    stretch = tokens.input / sum(sizes)
    spans = list(pairwise(accumulate((size * stretch for size in sizes), initial=0)))
    cause_ends = list(accumulate(size for _, size in causes))
    for low, high in pairwise(sorted({0, tokens.read, tokens.cached, tokens.input, *cause_ends})):
        kind = READ if high <= tokens.read else WRITTEN if high <= tokens.cached else PLAIN
        cause = next(
            (c for (c, _), end in zip(causes, cause_ends, strict=True) if high <= end), None
        )
        for segment, (start, end) in zip(segments, spans, strict=True):
            if start < high and low < end and start < end:
                shares = (
                    (edge - start) / (end - start) for edge in (max(low, start), min(high, end))
                )
                for origin, size in segment.between(*shares):
                    yield Charge(
                        (*origin, cause), kind, size * stretch, size * stretch * prices[kind]
                    )
    if tokens.output:
        yield Charge(
            (OUTPUT, None, OUTPUT), REPLIED, tokens.output, tokens.output * prices[REPLIED]
        )


def _prices(tokens: Tokens, cost: int, rates: Rates | None) -> list[float]:
    """A token's price by kind, scaled to what the call cost: a log may give that itself."""
    rates = rates if rates and tokens.cost(rates) else USUAL_PROPORTIONS
    listed = tokens.cost(rates) or 1
    long_share = tokens.long_write / (tokens.write or 1)
    write = rates.write + long_share * (rates.long_write - rates.write)
    return [price * cost / listed for price in (rates.input, rates.read, write, rates.output)]
