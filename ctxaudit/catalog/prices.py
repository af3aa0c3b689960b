"""A model's rates at one time, on one service tier, in one region."""

from datetime import UTC, datetime, time
from decimal import Decimal

from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from ctxaudit.catalog.facts import Facts
from ctxaudit.catalog.model import PICODOLLARS, Rates, Tariff

Prices = dict[str, Decimal]  # dollars a million tokens, by field of `Rates`

_KEYS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "read": "cache_read_mtok",
    "write": "cache_write_mtok",
    "long_write": "cache_write_1h_mtok",
}
_CONTEXTS = {
    "batch": {"processing": "batch"},
    "flex": {"service_tier": "flex"},
    "priority": {"service_tier": "priority"},
    "fast": {"service_tier": "fast", "speed": "fast"},
    "ultrafast": {"service_tier": "ultrafast"},
}
_HALF_PRICE = ("batch", "flex")
_UNPINNED = (None, "", "global", "not_available")
# genai-prices has no tier prices before this, so older calls take this day's proportions.
_TIERS_SINCE = datetime(2026, 10, 14, tzinfo=UTC)


def tariff(
    facts: Facts, listing: ModelInfo | None, when: datetime, tier: str | None, region: str | None
) -> Tariff:
    when = _billed_at(facts, when)
    pinned = (facts["pinned"] or region not in _UNPINNED) and "prices" not in facts
    surcharge = Decimal(str(facts.get("regional", 1))) if pinned else 1
    steps = []
    for start in _starts(listing.get_prices(when)) if listing and "prices" not in facts else [0]:
        prices = _at_size(listing.get_prices(when), start, facts) if listing else None
        if "prices" in facts:
            prices = _users_prices(facts["prices"], prices)
        factors = _tier_factors(facts, listing, max(when, _TIERS_SINCE), start, tier)
        if factors is None and "prices" in facts:
            factors = dict.fromkeys(_KEYS, Decimal(1))
        if prices is None or factors is None:
            return ()
        scale = surcharge * PICODOLLARS / Decimal(10**6)
        steps.append((start, Rates(*(round(prices[key] * factors[key] * scale) for key in _KEYS))))
    return tuple(steps)


def _billed_at(facts: Facts, when: datetime) -> datetime:
    """Mends what genai-prices cannot say: a change on one host only, and weekday peaks."""
    if "prices_until" in facts:
        return min(when, datetime.combine(facts["prices_until"], time(), UTC))
    since = facts.get("weekday_peaks_since")
    if since and (when.date() < since or when.weekday() >= 5):
        return when.replace(hour=0)
    return when


def _starts(listed: ModelPrice) -> list[int]:
    """The smallest input size of each price step, largest first."""
    stepped = [price for price in vars(listed).values() if isinstance(price, TieredPrices)]
    return sorted({0, *(tier.start + 1 for price in stepped for tier in price.tiers)}, reverse=True)


def _at_size(listed: ModelPrice, size: int, facts: Facts) -> Prices | None:
    if facts["sold_as"].endswith(":free"):  # listed with no prices, as the unknown are too
        return dict.fromkeys(_KEYS, Decimal(0))
    prices = {}
    for key, attribute in _KEYS.items():
        price = vars(listed).get(attribute)
        if isinstance(price, TieredPrices):
            reached = [tier.price for tier in price.tiers if size > tier.start]
            price = reached[-1] if reached else price.base
        if price is not None:
            prices[key] = price
    if "input" not in prices or "output" not in prices:
        return None
    if "long_write" in facts:
        prices.setdefault("long_write", prices["input"] * Decimal(str(facts["long_write"])))
    if prices.get("write", prices["input"]) < prices["input"]:
        del prices["write"]  # a storage fee for explicit caches, not the price of a write
    return _completed(prices)


def _completed(prices: Prices) -> Prices:
    write = prices.get("write", prices["input"])
    return {"read": prices["input"], "write": write, "long_write": write} | prices


def _users_prices(given: dict[str, float], listed: Prices | None) -> Prices:
    """Cache prices that the user leaves out keep their listed proportion to the input's."""
    prices = {key: Decimal(str(price)) for key, price in given.items()}
    if listed and listed["input"]:
        return {key: listed[key] * prices["input"] / listed["input"] for key in _KEYS} | prices
    return _completed(prices)


def _tier_factors(
    facts: Facts, listing: ModelInfo | None, when: datetime, size: int, tier: str | None
) -> Prices | None:
    """What the tier multiplies each standard price by; `None` where that is unknown."""
    if tier in facts.get("tiers", ()):
        return dict.fromkeys(_KEYS, Decimal(str(facts["tiers"][tier])))
    if tier not in _CONTEXTS or not (listing or facts["uniform"]):
        return dict.fromkeys(_KEYS, Decimal(1))
    if listing:
        standard = _at_size(listing.get_prices(when), size, facts)
        tiered = _at_size(listing.get_prices(when, _CONTEXTS[tier]), size, facts)
        if standard and tiered and tiered != standard:
            return {key: tiered[key] / (standard[key] or 1) for key in _KEYS}
    if tier in _HALF_PRICE and facts["uniform"]:
        return dict.fromkeys(_KEYS, Decimal("0.5"))
    return None
