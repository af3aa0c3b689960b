"""The assumptions and the unknowns behind a report's figures, in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter

from ctxaudit.analysis.projection import stray_calls
from ctxaudit.assembly.calibration import is_fully_shown, logged_size
from ctxaudit.assembly.usage import understates_output
from ctxaudit.catalog import Catalog, profile_of
from ctxaudit.replay import Replay, dollars
from ctxaudit.replay.bill import is_charged, list_cost
from ctxaudit.trace import Gap

COST_TOLERANCE = 0.02  # of a logged cost: a list price this close agrees with it


def notes(replay: Replay) -> Iterator[str]:
    return worded(caveats_of(replay), replay.catalog)


@dataclass
class Caveats:
    """What the notes say, before it is put in words. Those of two partitions add up."""

    counts: Counter[str] = field(default_factory=Counter)
    agents: set[str] = field(default_factory=set)  # that are sold by subscription
    tiers: set[str] = field(default_factory=set)  # with no price
    # By model, the time of its latest call, and whether its price has changed since
    latest: dict[str, tuple[float, bool]] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)  # as FILE:LINE; only the whole log shows them

    def add(self, other: "Caveats") -> None:
        self.counts.update(other.counts)
        self.agents |= other.agents
        self.tiers |= other.tiers
        for model, latest in other.latest.items():
            self.latest[model] = max(latest, self.latest.get(model, latest))


def caveats_of(replay: Replay) -> Caveats:
    calls, served, catalog = replay.trace.reported, replay.trace.served, replay.catalog
    unsized = [call for call in served if logged_size(call) is None]
    usages = [call.usage for call in served if call.usage]
    unlogged = [c for c in served if c.usage and c.usage.input and c.usage.read is None]
    counts = Counter(
        calls=len(calls),
        replayed=len(replay.trace.calls),
        duplicates=replay.trace.duplicates,
        rejected=len(calls) - len(served),
        untimed=len([call for call in calls if call.time is None]),
        unsized=len(unsized),
        estimated=sum(not call.counted.exact for call in unsized),
        projected=sum(map(attrgetter("projected"), usages)),
        shared=sum(map(attrgetter("is_share"), usages)),
        assumed=sum(1 for call in unlogged if replay.billed[call.number].read > 0),
        silent=sum(call.output_tokens is None for call in served),
        partial=sum(not is_fully_shown(call) for call in unsized),
        short=sum(map(understates_output, served)),
        fees=sum(not is_charged(c, catalog) for c in served if c.usage and c.usage.has_fees),
        compactions=sum(map(attrgetter("after_unlogged"), calls)),
        **_logged_costs(replay),
    )
    profiles = map(profile_of, {(call.producer, call.api): call for call in calls}.values())
    agents = {profile.agent or "" for profile in profiles if profile.subscription}
    strays = [f"{call.file}:{call.line}" for call in stray_calls(calls)]
    return Caveats(counts, agents, _unpriced_tiers(replay), dict(_latest(replay)), strays)


def worded(caveats: Caveats, catalog: Catalog) -> Iterator[str]:
    counts, calls = caveats.counts, caveats.counts["calls"]

    def among(count: int) -> str:
        return f" in {count:,} of {calls:,} calls" if count < calls else ""

    if calls < counts["replayed"]:
        chosen = f"{calls:,} of {counts['replayed']:,} calls are chosen."
        yield f"{chosen} The others are replayed with them, since they share a cache."
    yield from _on_logged_costs(counts)
    price_date, listed_on = catalog.settings.price_date, catalog.listed_on
    if catalog.price_list:
        yield f"Prices are from {catalog.settings.prices}, of {listed_on}."
    if caveats.latest:
        last = datetime.fromtimestamp(max(caveats.latest.values())[0], UTC).date()
        yield from filter(None, [catalog.age_warning(last, "the latest call")])
    if price_date:
        yield f"Every call is priced as on {price_date}."
    elif repriced := next((model for model, (_, has) in caveats.latest.items() if has), None):
        advice = f"for today's, set price_date: {listed_on}"
        yield f"The price of {repriced} has changed since: {advice}."
    if agents := sorted(caveats.agents):
        yield f"Dollars are at API prices, even with a subscription to {' or '.join(agents)}."
    if untimed := counts["untimed"]:
        taken = ["calls are taken in file order, within the cache's lifetime"] * (calls > 1)
        taken += [f"prices are those of {listed_on}"] * (not price_date)
        if taken:
            yield f"No readable time{among(untimed)}: {', and '.join(taken)}."
    if strays := caveats.strays:
        more = f" and {len(strays) - 3:,} more" * (len(strays) > 3)
        places = ", ".join(strays[:3])
        yield f"A time far from the others is left out of the log's span: {places}{more}."
    if unsized := counts["unsized"]:
        how = "estimated" if counts["estimated"] else "counted"
        yield f"No usage{among(unsized)}: tokens are {how} and the cache simulated."
    if projected := counts["projected"]:
        yield f"Projected usage{among(projected)}: these requests were rewritten, and never billed."
    if shared := counts["shared"]:
        yield f"Usage is logged only as a total{among(shared)}: each call's part is an estimate."
    if assumed := counts["assumed"]:
        yield f"No cache figures{among(assumed)}: reads are simulated."
    if silent := counts["silent"]:
        yield f"No reply{among(silent)}: only input is priced."
    if partial := counts["partial"]:
        yield f"Input is unseen{among(partial)}, with no usage to size it: the cost is a floor."
    if short := counts["short"]:
        yield f"Logged output is far less than the reply{among(short)}: the cost is a floor."
    if tiers := caveats.tiers:
        yield f"No price is listed for this service tier: {', '.join(sorted(tiers))}."
    if fees := counts["fees"]:
        yield f"Audio or web searches{among(fees)} cost more than text: the cost is a floor."
    if unlogged := counts["compactions"]:
        yield f"Compactions whose own call is not logged: {unlogged:,}. The cost is a floor."
    if rejected := counts["rejected"]:
        yield f"Rejected calls, which cost nothing: {rejected:,}."
    if duplicates := counts["duplicates"]:
        yield f"Records merged with another of the same call: {duplicates:,}."


def _logged_costs(replay: Replay) -> dict[str, int]:
    charged = [call for call in replay.trace.reported if is_charged(call, replay.catalog)]
    costs = [
        (
            replay.costs[call.number] or 0,
            list_cost(call, replay.billed[call.number], replay.catalog),
        )
        for call in charged
    ]
    both = [(cost, listed) for cost, listed in costs if cost and listed is not None]
    return {
        "free": sum(not cost for cost, _ in costs),
        "unlisted": sum(listed is None for cost, listed in costs if cost),
        "compared": len(both),
        "logged_cost": sum(cost for cost, _ in both),
        "listed_cost": sum(listed for _, listed in both),
    }


def _on_logged_costs(counts: Counter[str]) -> Iterator[str]:
    if free := counts["free"]:
        yield f"Refusals before any output, which cost nothing: {free:,}."
    logged, listed = counts["logged_cost"], counts["listed_cost"]
    if abs(logged - listed) > COST_TOLERANCE * logged:
        yield (
            f"The log gives the cost of {counts['compared']:,} of {counts['calls']:,} calls as"
            f" ${dollars(logged):,.4f}, and the price list as ${dollars(listed):,.4f}."
            " The log is believed, and savings are scaled to it."
        )
    if unlisted := counts["unlisted"]:
        yield (
            f"Calls with a logged cost and no list price: {unlisted:,}. Their savings are"
            " estimates, with output at four times the input's price and no cache discount."
        )


def _unpriced_tiers(replay: Replay) -> set[str]:
    """Of the calls whose model has a price, but not on their tier."""
    unpriced = (call for call in replay.trace.reported if replay.costs[call.number] is None)
    kinds = {(call.model, call.host, call.options.tier) for call in unpriced}
    return {tier for model, host, tier in kinds if tier and replay.catalog.tariff(model, host)}


def _latest(replay: Replay) -> Iterator[tuple[str, tuple[float, bool]]]:
    catalog = replay.catalog
    listed = (call for call in replay.trace.reported if not is_charged(call, catalog))
    latest = {call.model: call for call in listed if call.time is not None}
    for model, call in latest.items():
        then, now = catalog.rates(call, 0), catalog.rates(call._replace(time=None), 0)
        has_changed = bool(then and now and then != now and not catalog.has_peak_prices(model))
        yield model, (call.time or 0, has_changed)


def unpriced_models(replay: Replay) -> Counter[str]:
    """The models with no known price, and their calls."""
    unpriced = (call for call in replay.trace.reported if replay.costs[call.number] is None)
    return Counter(call.model for call in unpriced)


def cache_agreement(replay: Replay) -> Counter[str]:
    """Over the calls whose reads are logged: their input, and the reads logged and simulated."""
    size = logged = simulated = 0
    for call in replay.trace.reported:
        usage = call.usage
        if usage and usage.read is not None and not usage.projected and Gap.PROMPT not in call.gaps:
            size += usage.input
            logged += usage.read
            simulated += replay.simulated[call.number].read
    return Counter(input=size, logged=logged, simulated=simulated)
