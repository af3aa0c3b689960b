"""Gathers what the tables and the user's settings say of a model on a host."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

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
    """Layers the model's entry, then its host's rules, then the user's description."""
    own = _description(name, described)
    facts = listed(own.get("like", name))
    known, vendor = bool(facts or own), table("hosts")["vendors"].get(facts.get("vendor"), {})
    sold_as, host = _route(name, host, facts, vendor.get("host", ""))
    if "prices" in own:
        facts = facts | {"price_step": None}
    traits = _host(host)
    # Behind no host or a private gateway, closed weights can only be at their vendor's.
    is_at_vendor = not is_public(host) and not facts.get("open")
    rules = _rules(vendor["host"] if is_at_vendor and "host" in vendor else host, facts)
    for layer in (*rules, own):
        facts = _overlaid(facts, layer)
    return {"name": name, **facts} | {
        "known": known,
        "host": host,
        "api": vendor.get("api", "openai-chat"),
        "may_cache": "cache" not in facts and (not known or "open" in facts),
        "own_prices": "prices" in own,
        "sold_as": own.get("like", sold_as),
        "uniform": facts.get("vendor") in table("hosts")["uniform_vendors"] and "open" not in facts,
        "list_prices": traits.get("list_prices", False),
        "pinned": "regional" in traits and bool(re.match(traits["regional"], f"{host} {name}")),
    }


def _rules(host: str, facts: Facts) -> list[Facts]:
    """Those of the host that hold for the model."""
    return [
        rule
        for rule in _host(host).get("rules", ())
        if "open" not in rule or facts.get("open")
        if "models" not in rule or (facts and re.fullmatch(rule["models"], facts["name"]))
    ]


def _description(name: str, described: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    """What the user says of the model, under the closest of its names."""
    respelled = {spelling(key): entry for key, entry in described.items()}
    keys = (*spellings(name), spelling(listed(name).get("name", name)))
    return described.get(name) or next((respelled[key] for key in keys if key in respelled), {})


def _route(name: str, host: str, facts: Facts, vendors_host: str) -> tuple[str, str]:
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
        has_own_api = not slash and any("models" in rule for rule in _rules(vendors_host, facts))
        return name, vendors_host if has_own_api else hosts["prefixes"]["vllm"]
    return name, host


def host_of(url: str) -> str:
    """Its host's name, followed by its endpoint if that has rules of its own."""
    endpoints = table("hosts")["endpoints"].items()
    endpoint = next((added for pattern, added in endpoints if re.search(pattern, url)), "")
    return (urlsplit(url).hostname or "") + endpoint


def is_public(host: str) -> bool:
    return bool(host) and not _host(host).get("private")


def _host(host: str) -> Facts:
    hosts = table("hosts")["hosts"].values()
    return next((traits for traits in hosts if re.fullmatch(traits["pattern"], host)), {})


def _overlaid(facts: Facts, layer: Mapping[str, Any]) -> Facts:
    """A cache is amended field by field, from its family's defaults if it changes family."""
    merged = {**facts, **layer}
    if "source" in layer:
        merged["source"] = [*facts.get("source", ()), *layer["source"]]
    if amended := layer.get("cache"):
        before = facts.get("cache") or {}
        family = amended.get("family", before.get("family"))
        start = before if family == before.get("family") else table("caches")[family]
        unknown = [term for term in start.get("unknown", ()) if term not in amended]
        merged["cache"] = start | amended | {"unknown": unknown} if family else None
    return merged
