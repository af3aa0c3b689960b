"""Everything that is known of a model, as plain data."""

from typing import Any

from ctxaudit.catalog.catalog import Catalog
from ctxaudit.catalog.facts import table
from ctxaudit.catalog.model import PICODOLLARS

_LIMITS = ("window", "max_input", "max_output", "default_output", "clamps_output")
_CACHE = ("family", "minimum", "lifetime", "long_lifetime", "step", "holdback")
_TIERS = ("standard", "batch", "priority", "fast")


def sheet(catalog: Catalog, name: str) -> dict[str, Any]:
    """Its keys are those of the configuration. Prices are USD a million tokens."""
    model = catalog.model(name)
    sources = dict.fromkeys([*model.source, *(model.cache.source if model.cache else ())])
    return {
        "name": name,
        "model": model.name if model.known else None,
        "vendor": model.vendor,
        **{limit: getattr(model, limit) for limit in _LIMITS},
        "tokenizer": model.tokenizer,
        "cache": model.cache and {term: getattr(model.cache, term) for term in _CACHE},
        "assumed": [f"cache.{term}" for term in model.cache.unknown] if model.cache else [],
        "sources": [table("sources")[source] for source in sources],
        "prices": [
            {"tier": tier, "from_tokens": start}
            | {key: rate * 10**6 / PICODOLLARS for key, rate in rates._asdict().items()}
            for tier in (_TIERS if model.vendor else _TIERS[:1])
            for start, rates in reversed(catalog.tariff(name, tier=tier))
        ],
    }
