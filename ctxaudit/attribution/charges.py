"""Splits one call's bill by zone, tool and cause, each token at the price that it had there."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ctxaudit.attribution.causes import OUTPUT
from ctxaudit.attribution.layout import UNSEEN, Segment
from ctxaudit.catalog import Rates
from ctxaudit.replay import Tokens
from ctxaudit.replay.bill import USUAL_PROPORTIONS

PLAIN, READ, WRITTEN, REPLIED = range(4)


Labels = tuple[str | None, str | None, str | None]  # a zone, a tool and a cause
Charge = tuple[Labels, int, float, float]  # then a kind, tokens and cost. A call has dozens.


def charges_of(
    tokens: Tokens,
    cost: int,
    rates: Rates | None,
    segments: Sequence[Segment],
    causes: Sequence[tuple[str | None, int]],
) -> list[Charge]:
    """A cache reads from the start of the input, and writes what follows."""
    prices = _prices(tokens, cost, rates)
    segments = segments or [Segment(1, UNSEEN)]
    sizes = [segment.loose + segment.shown for segment in segments]
    # The bill may count more than one prompt holds, as where a server takes several steps.
    stretch = tokens.input / sum(sizes)
    spans = list(pairwise(accumulate((size * stretch for size in sizes), initial=0)))
    cause_ends = list(accumulate(size for _, size in causes))
    read, cached, charges = tokens.read, tokens.cached, list[Charge]()
    for low, high in pairwise(sorted({0, read, cached, tokens.input, *cause_ends})):
        kind = READ if high <= read else WRITTEN if high <= cached else PLAIN
        at, price = bisect_left(cause_ends, high), stretch * prices[kind]
        cause = causes[at][0] if at < len(causes) else None
        for segment, (start, end) in zip(segments, spans, strict=True):
            if start < high and low < end and start < end:
                width = end - start
                shares = (max(low, start) - start) / width, (min(high, end) - start) / width
                for (zone, tool), size in segment.between(*shares):
                    charges.append(((zone, tool, cause), kind, size * stretch, size * price))
    if output := tokens.output:
        charges.append(((OUTPUT, None, OUTPUT), REPLIED, output, output * prices[REPLIED]))
    return charges


def _prices(tokens: Tokens, cost: int, rates: Rates | None) -> list[float]:
    """A token's price by kind, scaled to what the call cost: a log may give that itself."""
    rates = rates if rates and tokens.cost(rates) else USUAL_PROPORTIONS
    listed = tokens.cost(rates) or 1
    long_share = tokens.long_write / (tokens.write or 1)
    write = rates.write + long_share * (rates.long_write - rates.write)
    return [price * cost / listed for price in (rates.input, rates.read, write, rates.output)]
