"""The assumptions and the unknowns behind a report's figures, in words."""

from collections import Counter
from collections.abc import Iterator

from ctxaudit.analysis.projection import stray_calls
from ctxaudit.assembly.calibration import is_fully_shown, logged_size
from ctxaudit.assembly.usage import understates_output
from ctxaudit.catalog import AS_OF, profile_of
from ctxaudit.replay import Replay, dollars
from ctxaudit.replay.bill import is_charged, list_cost
from ctxaudit.trace import Gap

COST_TOLERANCE = 0.02  # of a logged cost: a list price this close agrees with it


def notes(replay: Replay) -> Iterator[str]:
    calls = replay.trace.reported
    catalog = replay.catalog
    served = [call for call in calls if not call.rejected]

    def among(count: int) -> str:
        return f" in {count:,} of {len(calls):,} calls" if count < len(calls) else ""

    if len(calls) < len(replay.trace.calls):
        chosen = f"{len(calls):,} of {len(replay.trace.calls):,} calls are chosen."
        yield f"{chosen} The others are replayed with them, since they share a cache."
    yield from _on_logged_costs(replay)
    price_date = catalog.settings.price_date
    if price_date:
        yield f"Every call is priced as on {price_date}."
    elif repriced := _repriced(replay):
        yield f"The price of {repriced} has changed since: for today's, set price_date: {AS_OF}."
    profiles = map(profile_of, {(call.producer, call.api): call for call in calls}.values())
    if agents := sorted({profile.agent or "" for profile in profiles if profile.subscription}):
        yield f"Dollars are at API prices, even with a subscription to {' or '.join(agents)}."
    if untimed := sum(call.time is None for call in calls):
        taken = ["calls are taken in file order, within the cache's lifetime"] * (len(calls) > 1)
        taken += [f"prices are those of {AS_OF}"] * (not price_date)
        if taken:
            yield f"No readable time{among(untimed)}: {', and '.join(taken)}."
    if strays := stray_calls(calls):
        places = ", ".join(f"{call.file}:{call.line}" for call in strays[:3])
        more = f" and {len(strays) - 3:,} more" * (len(strays) > 3)
        yield f"A time far from the others is left out of the log's span: {places}{more}."
    unsized = [call for call in served if logged_size(call) is None]
    if unsized:
        how = "counted" if all(call.counted.exact for call in unsized) else "estimated"
        yield f"No usage{among(len(unsized))}: tokens are {how} and the cache simulated."
    if projected := sum(call.usage.projected for call in served if call.usage):
        yield f"Projected usage{among(projected)}: these requests were rewritten, and never billed."
    if shared := sum(call.usage.is_share for call in served if call.usage):
        yield f"Usage is logged only as a total{among(shared)}: each call's part is an estimate."
    unlogged = (c for c in served if c.usage and c.usage.input and c.usage.read is None)
    if assumed := sum(replay.billed[call.number].read > 0 for call in unlogged):
        yield f"No cache figures{among(assumed)}: reads are simulated."
    if silent := sum(call.output_tokens is None for call in served):
        yield f"No reply{among(silent)}: only input is priced."
    if partial := sum(not is_fully_shown(call) for call in unsized):
        yield f"Input is unseen{among(partial)}, with no usage to size it: the cost is a floor."
    if short := sum(map(understates_output, served)):
        yield f"Logged output is far less than the reply{among(short)}: the cost is a floor."
    if tiers := _unpriced_tiers(replay):
        yield f"No price is listed for this service tier: {', '.join(sorted(tiers))}."
    if fees := sum(c.usage.has_fees and not is_charged(c, catalog) for c in served if c.usage):
        yield f"Audio or web searches{among(fees)} cost more than text: the cost is a floor."
    if unlogged_calls := sum(call.after_unlogged for call in calls):
        yield f"Compactions whose own call is not logged: {unlogged_calls:,}. The cost is a floor."
    if rejected := len(calls) - len(served):
        yield f"Rejected calls, which cost nothing: {rejected:,}."
    if replay.trace.duplicates:
        yield f"Records merged with another of the same call: {replay.trace.duplicates:,}."


def _on_logged_costs(replay: Replay) -> Iterator[str]:
    charged = [call for call in replay.trace.reported if is_charged(call, replay.catalog)]
    costs = [
        (
            replay.costs[call.number] or 0,
            list_cost(call, replay.billed[call.number], replay.catalog),
        )
        for call in charged
    ]
    if free := sum(not cost for cost, _ in costs):
        yield f"Refusals before any output, which cost nothing: {free:,}."
    both = [(cost, listed) for cost, listed in costs if cost and listed is not None]
    logged, listed = sum(cost for cost, _ in both), sum(listed for _, listed in both)
    if abs(logged - listed) > COST_TOLERANCE * logged:
        yield (
            f"The log gives the cost of {len(both):,} of {len(replay.trace.reported):,} calls as"
            f" ${dollars(logged):,.4f}, and the price list as ${dollars(listed):,.4f}."
            " The log is believed, and savings are scaled to it."
        )
    if unlisted := sum(listed is None for cost, listed in costs if cost):
        yield (
            f"Calls with a logged cost and no list price: {unlisted:,}. Their savings are"
            " estimates, with output at four times the input's price and no cache discount."
        )


def _unpriced_tiers(replay: Replay) -> set[str]:
    """Of the calls whose model has a price, but not on their tier."""
    unpriced = (call for call in replay.trace.reported if replay.costs[call.number] is None)
    kinds = {(call.model, call.host, call.options.tier) for call in unpriced}
    return {tier for model, host, tier in kinds if tier and replay.catalog.tariff(model, host)}


def _repriced(replay: Replay) -> str | None:
    """A model whose latest call was priced otherwise than it would be today."""
    catalog = replay.catalog
    listed = (call for call in replay.trace.reported if not is_charged(call, catalog))
    latest = {call.model: call for call in listed if call.time is not None}
    for model, call in latest.items():
        then, now = catalog.rates(call, 0), catalog.rates(call._replace(time=None), 0)
        if then and now and then != now and not catalog.has_peak_prices(model):
            return model
    return None


def unpriced_models(replay: Replay) -> dict[str, int]:
    """The models with no known price, and their calls."""
    unpriced = (call for call in replay.trace.reported if replay.costs[call.number] is None)
    return dict(Counter(call.model for call in unpriced).most_common())


def cache_agreement(replay: Replay) -> tuple[float, float] | None:
    """The logged and the simulated hit rate, over the calls whose reads are logged."""
    size = logged = simulated = 0
    for call in replay.trace.reported:
        if call.usage and call.usage.read is not None and Gap.PROMPT not in call.gaps:
            size += call.usage.input
            logged += call.usage.read
            simulated += replay.simulated[call.number].read
    return (logged / size, simulated / size) if size and (logged or simulated) else None
