"""Attributes and items."""

import re
from dataclasses import replace

from ctxaudit.review.slots import Filler, judge
from ctxaudit.review.tracing.scopes import MISSING, Blueprint, Closure, Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    ANY_KEY,
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Value,
    weight,
)

_OF_THE_DAY = re.compile(
    r"date|year|month|day|(iso)?weekday|to(Locale|ISO)?DateString|toISODate|split"
    r"|get(UTC)?(FullYear|Month|Date|Day)|hour|get(UTC)?Hours|tz\w+|utcoffset"
)
_WRAPPERS = "body", "json", "data", "content", "text", "value", "get"


def member(tracer: Tracer, owner: Value, name: str, called: str = "value") -> Value:
    """`called` is what the code calls the owner."""
    found = MISSING
    match owner:
        case Unknown():
            return _of_unknown(tracer, owner, name)
        case Namespace():
            found = tracer.modules.export(owner, name)
        case Blueprint():
            found = _bound(tracer, owner.member(name), owner)
        case TracedMap():
            found = owner.values.get(name, MISSING)
            if found is MISSING and owner.kind:
                found = _bound(tracer, owner.kind.member(name), owner)
            elif found is MISSING:
                found = _any_of(owner) if name == ANY_KEY else owner.values.get(ANY_KEY, MISSING)
        case TracedList(values=values) if name.lstrip("-").isdigit():
            found = values[int(name)] if -len(values) <= int(name) < len(values) else MISSING
    found = tracer.settled(found, name)
    if found is MISSING or (found is None and isinstance(owner, TracedMap) and owner.kind):
        # What is unset in an object is set by some other method.
        value = tracer.unknown(f"{called}.{name}".replace(f".{ANY_KEY}", "[]"))
        if isinstance(owner, TracedMap) and value.provenance.filler in (Filler.CLOCK, Filler.ID):
            return replace(value, provenance=value.provenance._replace(made_in=owner.made_in))
        return value
    return found


def _any_of(table: TracedMap) -> Value:
    """For a key that is not known. Which of several short texts it picks cannot be told."""
    if ANY_KEY in table.values:
        return table.values[ANY_KEY]
    best = max(table.values.values(), key=weight, default=MISSING)
    return best if weight(best) > 200 else MISSING


def _bound(tracer: Tracer, found: Value, this: Value) -> Value:
    if not isinstance(found, Closure):
        return found
    method = found._replace(this=this)
    return tracer.call(method, (), {}) if "property" in found.definition.decorators else method


def _of_unknown(tracer: Tracer, owner: Unknown, name: str) -> Value:
    if isinstance(given := owner.options.get(name), TracedText | TracedList | TracedMap):
        return given  # as for a data class from a library
    step = "[]" if name == ANY_KEY or name.lstrip("-").isdigit() else f".{name}"
    provenance, label = owner.provenance, f"{owner.name}{step}"[-80:]
    if provenance.filler in (Filler.CLOCK, Filler.ID, Filler.DATE):
        is_coarse = provenance.filler is Filler.CLOCK and _OF_THE_DAY.fullmatch(name)
        provenance = provenance._replace(filler=Filler.DATE) if is_coarse else provenance
    elif not (provenance.filler.changes and (name in _WRAPPERS or step == "[]")):
        provenance = provenance._replace(filler=judge(label), by_name=True)
    return Unknown(f"{owner.path}{step}"[-160:], provenance, label, owner)
