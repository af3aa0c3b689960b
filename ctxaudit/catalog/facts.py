"""Gathers what the tables and the user's settings say of a model on a host."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ctxaudit.catalog.names import BEDROCK_NAME, spelling, spellings
from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean

Facts = dict[str, Any]


@cache
def table(name: str) -> Facts:
    text = Path(__file__).with_name(f"{name}.yaml").read_bytes()
    return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


@cache
def _entries() -> dict[str, Facts]:
    """The table's models, under the spelling of each of their names."""
    entries: dict[str, Facts] = {}
    for name, entry in table("models")["models"].items():
        like = entries[spelling(entry["like"])] if "like" in entry else {"name": name}
        facts = _overlaid(like, entry)
        entries |= {spelling(alias): facts for alias in [name, *entry.get("aliases", ())]}
    return entries


def listed(name: str) -> Facts:
    """The table's entry for a name; empty if it has none."""
    return next((_entries()[key] for key in spellings(name) if key in _entries()), {})


def check_descriptions(settings: Settings) -> None:
    """Finds the mistakes in the user's models that take the table to see."""
    for name, own in settings.models.items():
        facts = listed(own.get("like", name))
        if "like" in own and not facts:
            hint = did_you_mean(own["like"], table("models")["models"])
            raise settings.error(("models", name, "like"), f"unknown model {own['like']!r}.{hint}")
        if own.get("cache") and "family" not in own["cache"] and not facts.get("cache"):
            raise settings.error(
                ("models", name, "cache"), f"the cache of {name!r} needs a 'family'."
            )


def gather(name: str, host: str, described: Mapping[str, Mapping[str, Any]]) -> Facts:
    """Layers the model's entry, then what its host changes, then the user's description."""
    own = _description(name, described)
    facts = listed(own.get("like", name))
    sold_as, host = _route(name, host, facts)
    if "prices" in own:
        facts = facts | {"price_step": None}
    place, traits = _host(host)
    for layer in (
        traits.get("facts", {}) if facts else {},
        traits.get("open", {}) if facts.get("open") else {},
        facts.get("hosts", {}).get(place, {}),
        own,
    ):
        facts = _overlaid(facts, layer)
    return {"name": name, "known": bool(facts), **facts} | {
        "host": host,
        "api": table("hosts")["vendor_apis"].get(facts.get("vendor"), "openai-chat"),
        "sold_as": own.get("like", sold_as),
        "uniform": facts.get("vendor") in table("hosts")["uniform_vendors"] and "open" not in facts,
        "list_prices": traits.get("list_prices", False),
        "pinned": "regional" in traits and bool(re.match(traits["regional"], f"{host} {name}")),
    }


def _description(name: str, described: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    """What the user says of the model, under the closest of its names."""
    respelled = {spelling(key): entry for key, entry in described.items()}
    keys = (*spellings(name), spelling(listed(name).get("name", name)))
    return described.get(name) or next((respelled[key] for key in keys if key in respelled), {})


def _route(name: str, host: str, facts: Facts) -> tuple[str, str]:
    """The model's name at the host that serves it, and that host: empty for its vendor's API."""
    hosts = table("hosts")
    host = re.sub(r":\d+$", "", host.lower())
    host = hosts["synonyms"].get(host, host)
    name = name.removeprefix("litellm_proxy/")
    prefix, slash, rest = name.partition("/")
    # On a public host a prefix names the model's owner. A private one may be a gateway.
    if slash and prefix in hosts["prefixes"] and not is_public(host):
        return rest, hosts["prefixes"][prefix]
    if BEDROCK_NAME.search(name):
        return name, hosts["prefixes"]["bedrock"]
    if not host and facts.get("open"):
        has_own_api = not slash and facts["vendor"] in facts.get("hosts", ())
        return name, hosts["prefixes"][facts["vendor"] if has_own_api else "vllm"]
    return name, host


def is_public(host: str) -> bool:
    return bool(host) and _host(host)[0] != "self-hosted"


def _host(host: str) -> tuple[str, Facts]:
    hosts = table("hosts")["hosts"].items()
    return next((entry for entry in hosts if re.fullmatch(entry[1]["pattern"], host)), ("", {}))


def _overlaid(facts: Facts, layer: Mapping[str, Any]) -> Facts:
    """A cache is amended field by field, from its family's defaults if it changes family."""
    if not layer.get("cache"):
        return {**facts, **layer}
    before = facts.get("cache") or {}
    family = layer["cache"].get("family", before.get("family"))
    start = before if family == before.get("family") else table("caches")[family]
    return {**facts, **layer, "cache": start | layer["cache"]}
