"""The usage that a rewritten log carries in place of what was billed: a record's own key."""

from typing import Any

from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import number
from ctxaudit.apis.usage import picodollars
from ctxaudit.catalog import PICODOLLARS
from ctxaudit.trace import Usage

KEY = "projected_usage"
_FIGURES = {
    "input_tokens": "input",
    "cache_read_tokens": "read",
    "cache_write_tokens": "write",
    "long_cache_write_tokens": "long_write",
    "output_tokens": "output",
    "reasoning_tokens": "reasoning",
    "context_tokens": "context",
}


def write(usage: Usage, tier: str | None) -> Json:
    fields = {key: getattr(usage, name) for key, name in _FIGURES.items()} | {"service_tier": tier}
    fields["cost_usd"] = None if usage.cost is None else usage.cost / PICODOLLARS
    return {key: value for key, value in fields.items() if value is not None}


def read(fields: Json) -> Usage:
    figures: dict[str, Any] = {name: number(fields, key) for key, name in _FIGURES.items()}
    figures["input"] = figures["input"] or 0
    figures["cost"] = 0 if fields.get("cost_usd") == 0 else picodollars(fields.get("cost_usd"))
    return Usage(**figures, projected=True)
