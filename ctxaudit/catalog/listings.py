"""Finds a model in genai-prices, by exact name: the library's own matching takes lookalikes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from genai_prices.data import providers
from genai_prices.types import ClauseAnd, ClauseOr, ClauseRegex, MatchLogic, ModelInfo

from ctxaudit.catalog.facts import Facts, table
from ctxaudit.catalog.names import BEDROCK_NAME, spelling, spellings

if TYPE_CHECKING:
    from ctxaudit.catalog.price_list import PriceList


def find(facts: Facts, later: "PriceList | None" = None) -> ModelInfo | None:
    """The host's own listing, or else the vendor's where its prices hold on every host."""
    name, host = facts["sold_as"].lower(), facts["host"]
    by_vendor = None
    if "vendor" in facts and "open" not in facts:
        by_vendor = _listing(facts["vendor"], facts.get("priced_as") or facts["name"], later)
    if by_vendor and (not host or (facts["uniform"] and facts["list_prices"])):
        return by_vendor
    if bedrock := BEDROCK_NAME.search(name):
        scope = "global" if bedrock["region"] == "global" else "regional"
        name = f"{scope}.{bedrock['maker']}.{bedrock['model']}"
        host = table("hosts")["prefixes"]["bedrock"]
    for seller in _sellers(host, name):
        if seller == facts.get("vendor") and by_vendor:
            return by_vendor
        if listing := _listing(seller, name, later):
            return listing
    return by_vendor if facts["uniform"] else None


def _sellers(host: str, name: str) -> Iterator[str]:
    for provider in providers:
        if host:
            sells = bool(re.match(provider.api_pattern, f"https://{host}/"))
        else:
            sells = bool(provider.model_match and provider.model_match.is_match(name))
        if sells:
            yield provider.id
            yield from provider.fallback_model_providers or ()


def _listing(seller: str, name: str, later: "PriceList | None") -> ModelInfo | None:
    index = _index(seller, later)
    return next((index[key] for key in (name, *spellings(name)) if key in index), None)


@cache
def _index(seller: str, later: "PriceList | None") -> dict[str, ModelInfo]:
    """A seller's models by name. Ids win over other names, and those over respellings."""
    models = [model for provider in providers if provider.id == seller for model in provider.models]
    if later:  # a model that it no longer lists keeps the built-in price
        newer = later.models.get(seller, [])
        replaced = {model.id for model in newer}
        models = [*(model for model in models if model.id not in replaced), *newer]
    named = {name.lower(): model for model in models for name in _names(model.match)}
    named |= {model.id.lower(): model for model in models}
    return {spelling(name): model for name, model in named.items()} | named


def _names(clause: MatchLogic) -> Iterator[str]:
    if isinstance(clause, ClauseOr):
        for option in clause.or_:
            yield from _names(option)
    elif not isinstance(clause, ClauseAnd | ClauseRegex):
        yield from vars(clause).values()
