"""An alias gives way to the snapshot that served it, if that is listed or asked for by name."""

from collections import Counter

from ctxaudit.catalog.facts import listed
from ctxaudit.catalog.names import is_snapshot
from ctxaudit.trace import Call

Served = Counter[tuple[str, str, str]]  # calls by their model, their host and their reply's model


def served_models(calls: list[Call]) -> Served:
    return Counter((c.model, c.host, c.reply.model) for c in calls if c.reply and c.reply.model)


def as_served(calls: list[Call], in_whole_log: Served | None = None) -> list[Call]:
    """A call whose reply names no model follows most calls to its alias, to share their cache."""
    named = served_models(calls) | (in_whole_log or Counter())
    models: dict[tuple[str, str, str | None], str] = {}
    for alias, host, served in sorted(named, key=lambda key: (named[key], key)):
        name = _model(alias, served, (served, host, served) in named)
        models[alias, host, served] = models[alias, host, None] = name
    changed = {key: model for key, model in models.items() if model != key[0]}
    for number, call in enumerate(calls if changed else ()):
        if model := changed.get((call.model, call.host, call.reply.model if call.reply else None)):
            calls[number] = call._replace(model=model)
    return calls


def _model(alias: str, served: str, is_asked_for: bool) -> str:
    """A mock's reply may name any model, so only a dated form of the alias is believed."""
    is_distinct = listed(served) not in ({}, listed(alias))
    if not (is_snapshot(served, alias) and (is_distinct or is_asked_for)):
        return alias
    route, slash, _ = alias.rpartition("/")  # it may name the host
    return route + slash + served.rpartition("/")[2]
