"""A finding that is about money alone is only advice where there is little of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, takewhile

from ctxaudit.analysis.hits import Hit
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.projection import Projection
from ctxaudit.audit.finding import Diagnosis
from ctxaudit.catalog import PICODOLLARS
from ctxaudit.config import Settings
from ctxaudit.replay import Tokens, cost_of
from ctxaudit.trace import grouped

ASSUMED_CALLS = 10_000  # a month, where the log does not show its volume
FEW_CALLS = 100  # so few, over days, are a sample and not the traffic


def at_stake(hits: Iterable[Hit], log: Log) -> int | None:
    """What the hits' tokens cost at most, by any logged cost. None where a price is unknown."""
    total = 0
    for hit in hits:
        cost = log.replay.costs[hit.call.number]
        written = Tokens(input=hit.tokens, write=hit.tokens)
        most = cost_of(hit.call, written, log.catalog) if hit.tokens else cost
        if cost is None or most is None:
            return None
        total += min(cost, most)
    return total


def floored(
    findings: Sequence[Diagnosis], cost: int, projection: Projection, settings: Settings
) -> list[Diagnosis]:
    """A rule's smallest warnings become advice, for as long as they are too little together.

    So a fault that is spread over many small prompts still warns.
    """
    is_sample = projection.by_time and projection.logged_calls < FEW_CALLS
    is_shown = projection.unit == "month" and not is_sample
    volume = (projection.calls if is_shown else ASSUMED_CALLS) / projection.logged_calls
    # A log that spans years may leave much of them out, so it counts for at least a month.
    volume = max(volume, 1) if projection.by_time else volume

    def shortfall(money: int) -> str | None:
        monthly = money * volume / PICODOLLARS
        if monthly < settings.min_saving_usd:
            return f"under ${settings.min_saving_usd:,.2f} a month"
        if money < settings.min_saving_share * cost and monthly < settings.large_saving_usd:
            return f"under {100 * settings.min_saving_share:g}% of the bill"
        return None

    reasons: dict[int, str | None] = {}
    judged = (f for f in findings if f.severity == "warning" and f.at_stake is not None)
    judged = (f for f in judged if not f.is_rendered)  # files do not show which prompts are busy
    for same in grouped(judged, lambda finding: finding.rule).values():
        same.sort(key=lambda finding: finding.at_stake or 0)
        sums = accumulate(finding.at_stake or 0 for finding in same)
        reasons |= zip(map(id, same), takewhile(bool, map(shortfall, sums)), strict=False)
    return [
        replace(f, severity="info", details=(*f.details, f"Only advice: it is worth {why}."))
        if (why := reasons.get(id(f)))
        else f
        for f in findings
    ]
