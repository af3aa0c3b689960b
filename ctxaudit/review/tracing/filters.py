"""Jinja's filters and tests. A filter that is not here leaves its value as it is."""

from ctxaudit.review.syntax import nodes
from ctxaudit.review.tracing import clocks, containers, formats, operators, strings
from ctxaudit.review.tracing.members import member
from ctxaudit.review.tracing.scopes import Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Use,
    Value,
    key_of,
    known,
)

_KINDS = {"string": TracedText, "mapping": TracedMap, "number": int | float, "none": type(None)}


def apply(
    name: str, is_test: bool, call: nodes.Invocation, tracer: Tracer, scope: Namespace
) -> Value:
    value = tracer.evaluate(call.callee, scope)
    arguments = [tracer.evaluate(each, scope) for each in call.arguments]
    use = Use(name, "value", arguments, tracer.evaluate(call.options, scope), call.at)
    return _test(name, value) if is_test else _filter(tracer, value, use)


def _test(name: str, value: Value) -> Value:
    if not isinstance(value, Unknown) and name in ("defined", "undefined"):
        return name == "defined"
    if not isinstance(value, Unknown) and name in _KINDS:
        return isinstance(value, _KINDS[name])
    return Unknown("value")


def _filter(tracer: Tracer, value: Value, use: Use) -> Value:
    match use.name, value:
        case "default" | "d", Unknown() | None:
            return operators.either(tracer, value, use.given(0))
        case "length" | "count", _:
            return (
                len(value.values)
                if isinstance(value, TracedList | TracedMap)
                else Unknown("length")
            )
        case "date", Unknown() if not use.arguments:
            return clocks.as_date(value)
        case _, Unknown():
            return clocks.formatted(value, filter(None, map(known, use.arguments)))
        case "join", TracedList():
            return strings.join(tracer, use.given(0), value, use.at)
        case "first" | "last", TracedList():
            return member(tracer, value, "0" if use.name == "first" else "-1")
        case "map", TracedList() if "attribute" in use.options.values:
            name = key_of(use.options.values["attribute"])
            return TracedList(tuple(member(tracer, item, name) for item in value.values))
        case "items" | "dictsort", TracedMap():
            return containers.view(value, "items")
        case "tojson", _:
            indent = use.given(0, "indent")
            return strings.dumped(
                tracer, value, use.at, indent if isinstance(indent, int) else None
            )
        case "truncate", TracedText():
            return strings.sliced(tracer, value, None, use.given(0, "length") or 255)
        case "format", TracedText():
            return formats.percent(tracer, value, TracedList(tuple(use.arguments)))
        case "trim" | "upper" | "lower" | "title" | "capitalize" | "replace", TracedText():
            return strings.method(tracer, value, use)
    return value
