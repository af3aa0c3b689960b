"""A price file: a later list of genai-prices than the one that is built in."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

import httpx2
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices, _providers_from_raw
from genai_prices.update_prices import DEFAULT_UPDATE_URL

from ctxaudit.catalog.facts import host_of
from ctxaudit.errors import UsageError
from ctxaudit.trace import digest

VERSION = 1
_KIND = "ctxaudit prices"


@dataclass(frozen=True, eq=False)
class PriceList:
    date: date  # on which it was fetched
    id: str  # of its prices, by which a baseline knows it
    models: dict[str, list[ModelInfo]]  # by seller


def read_price_list(path: Path) -> PriceList:
    return _stored(_read(path), path)


def fetch(source: str | None) -> tuple[str, PriceList]:
    """The text of a price file for a list as genai-prices publishes it, and what it holds."""
    source = source or DEFAULT_UPDATE_URL
    is_url = source.startswith(("http://", "https://"))
    name = host_of(source) if is_url else source  # a URL may hold a password
    listed = _decoded(_download(source, name) if is_url else _read(Path(source)))
    stored = {
        "kind": _KIND,
        "version": VERSION,
        "date": str(datetime.now(UTC).date()),
        "providers": listed.get("providers") if isinstance(listed, dict) else listed,
    }
    found = _parsed(stored, f"{name}: not a list of genai-prices that this ctxaudit can read")
    return json.dumps(stored, indent=1) + "\n", found


def check_replaceable(path: Path) -> None:
    if path.is_file() and (content := _read(path)) and not _is_price_file(_decoded(content)):
        raise UsageError(f"cannot write {path}: it exists, and is not a price file.")


def _download(url: str, host: str) -> bytes:
    try:
        return httpx2.get(url, timeout=30, follow_redirects=True).raise_for_status().content
    except httpx2.HTTPStatusError as error:
        reason = f"HTTP {error.response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        reason = str(error) or type(error).__name__
    raise UsageError(f"cannot fetch prices from {host}: {reason}")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None


def _decoded(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _is_price_file(stored: Any) -> bool:
    return isinstance(stored, dict) and stored.get("kind") == _KIND


@lru_cache(2)
def _stored(content: bytes, path: Path) -> PriceList:
    stored = _decoded(content)
    if not _is_price_file(stored):
        raise UsageError(f"{path}: not a price file. Save one with: ctxaudit prices FILE")
    if stored.get("version") != VERSION:
        raise UsageError(
            f"{path}: this price file is not of version {VERSION}, which this ctxaudit reads."
            " Upgrade ctxaudit."
        )
    return _parsed(stored, f"{path}: damaged price file")


def _parsed(stored: dict[str, Any], complaint: str) -> PriceList:
    try:
        if not isinstance(stored["providers"], list):
            raise TypeError("it holds no list of providers in JSON")
        # Only prices are taken: what else a later list says may be new to the pinned library.
        listed = [
            {"id": each["id"], "name": "", "api_pattern": "", "models": each.get("models", [])}
            for each in stored["providers"]
        ]
        providers = _providers_from_raw(listed)  # no public function parses a list
        models = {provider.id: provider.models for provider in providers if provider.models}
        _check(models)
        identity = f"{digest(json.dumps(listed, sort_keys=True)):016x}"
        return PriceList(date.fromisoformat(stored["date"]), identity, models)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        reason = " ".join(" ".join(str(error).split("\n")[:3]).split())[:200]
        raise UsageError(f"{complaint}: {reason}") from None


def _check(sellers: dict[str, list[ModelInfo]]) -> None:
    if not sellers:
        raise ValueError("it lists no model")
    for model in (model for models in sellers.values() for model in models):
        dated = [model.prices] if isinstance(model.prices, ModelPrice) else model.prices
        prices = [each if isinstance(each, ModelPrice) else each.prices for each in dated]
        every = *prices, *(variant.prices for variant in model.price_variants or ())
        amounts = (n for each in every for price in vars(each).values() for n in _amounts(price))
        if not prices or not all(n.is_finite() and 0 <= n < 10**9 for n in amounts):
            raise ValueError(f"{model.id} has an impossible price")


def _amounts(price: Decimal | TieredPrices | None) -> list[Decimal]:
    if isinstance(price, TieredPrices):
        return [price.base, *(tier.price for tier in price.tiers)]
    return [] if price is None else [price]
