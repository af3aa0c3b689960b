"""Puts values into variables, attributes and parameters."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ctxaudit.review.slots import Filler
from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import Node
from ctxaudit.review.tracing.members import member
from ctxaudit.review.tracing.scopes import MISSING, Blueprint, Closure, Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import TracedList, TracedMap, TracedText, Unknown, Value, key_of, named

_CLIENT = re.compile(r"\w*(LLM|Llm|AI|Client|Prompt|Gateway)\w*")


def assign(
    tracer: Tracer, target: Node, value: Value, scope: Namespace, declares: bool = True
) -> None:
    match target:
        case nodes.Variable(name):
            is_local = declares and name not in scope.shared
            holder = scope if is_local else scope.holder(name) or scope
            _replace(tracer, holder.names, name, named(value, name))
        case nodes.Member(owner, name):
            holder = tracer.evaluate(owner, scope)
            if isinstance(holder, TracedList) and name == "length":
                holder.is_cut = True
            store(tracer, holder, name, named(value, name))
        case nodes.Subscript(owner, key):
            store(tracer, tracer.evaluate(owner, scope), key_of(tracer.evaluate(key, scope)), value)
        case nodes.Sliced(owner):
            if isinstance(items := tracer.evaluate(owner, scope), TracedList):
                items.is_cut = True
        case nodes.ListLiteral(items):
            given = value.values if isinstance(value, TracedList) else ()
            for index, item in enumerate(items):
                fits = len(given) == len(items)
                part = given[index] if fits else tracer.unknown(nodes.name_of(item))
                assign(tracer, item, part, scope, declares)
        case nodes.MapLiteral(pairs):
            for key, inner, _ in pairs:
                part = member(tracer, value, key_of(tracer.evaluate(key, scope))) if key else value
                assign(tracer, inner, part, scope, declares)
        case nodes.Parameter(inner, default):
            is_absent = value is None or isinstance(value, Unknown)
            assign(tracer, inner, tracer.evaluate(default, scope) if is_absent else value, scope)


def store(tracer: Tracer, holder: Value, key: str, value: Value) -> None:
    if isinstance(holder, TracedMap):
        if isinstance(value, TracedList) and len(holder.made_in) < len(value.made_in):
            value.made_in = holder.made_in  # it now lasts as long as what holds it
        _replace(tracer, holder.values, key, value)
    elif isinstance(holder, Namespace):
        _replace(tracer, holder.names, key, value)
    elif isinstance(holder, TracedList) and key.lstrip("-").isdigit():
        values = list(holder.values)
        if -len(values) <= int(key) < len(values):
            values[int(key)] = value
            tracer.journal.write(vars(holder), "values", tuple(values))


def _replace(tracer: Tracer, table: dict[str, Value], key: str, value: Value) -> None:
    old = table.get(key)
    if isinstance(old, TracedList) and isinstance(value, TracedList) and old in value.includes:
        old.appends += ((item, key, None) for item in value.values[len(old.values) :][:4])
    elif isinstance(old, TracedList) and old is not value and (old.values or old.appends):
        old.is_cut = True
    tracer.journal.write(table, key, value)


def bind(
    tracer: Tracer,
    closure: Closure,
    arguments: Sequence[Value] | None,
    options: Mapping[str, Value],
    scope: Namespace,
) -> None:
    parameters, left, by_name = closure.definition.lowered[0], list(arguments or ()), dict(options)
    if closure.this is not None:
        scope.names |= {"this": closure.this, "super": _above(tracer, closure)}
        definition = closure.definition
        if definition.at.file.endswith(".py") and "staticmethod" not in definition.decorators:
            left.insert(0, closure.this)
    for target, default, gathers, is_field, declared in parameters:
        name = nodes.name_of(target)
        value: Value
        if gathers == "*":
            value, left = TracedList(tuple(left), tracer.rounds), []
        elif gathers:
            value = TracedMap(by_name, tracer.rounds, is_open=arguments is None or "**" in by_name)
        elif left or name in by_name:
            value = left.pop(0) if left else by_name.pop(name)
        else:
            value = MISSING
            if default:
                with tracer.apart():  # as Python has it
                    value = tracer.evaluate(default, closure.scope)
            is_open = arguments is None or "**" in by_name
            if value is MISSING or (is_open and _says_nothing(value)):
                value = _client(tracer, declared, closure.scope) or _argument(
                    tracer, name, arguments is None
                )
        assign(tracer, target, value, scope)
        if is_field:
            store(tracer, closure.this, name, value)


def _says_nothing(default: Value) -> bool:
    if isinstance(default, TracedText):
        return not default.fragments
    return default is None or isinstance(default, bool | Unknown | TracedMap)


def _client(tracer: Tracer, declared: str, scope: Namespace) -> Value:
    """An object of the class that a parameter is declared to be, if that may talk to a model."""
    name = _CLIENT.search(declared)
    kind = tracer.modules.look_up(scope, name[0]) if name else None
    return tracer.specimen(kind) if isinstance(kind, Blueprint) else None


def _argument(tracer: Tracer, name: str, is_from_outside: bool) -> Unknown:
    value = tracer.unknown(name, is_outside=is_from_outside, is_argument=is_from_outside)
    if value.provenance.filler is Filler.USER:  # even an object that lasts is some user's
        return replace(value, provenance=value.provenance._replace(made_in=None))
    return value


def _above(tracer: Tracer, method: Closure) -> Value:
    """`super`: the object, with the methods of its class's bases."""
    ancestors = method.owner.ancestry()[1:] if method.owner else []
    if not ancestors or not isinstance(method.this, TracedMap):
        return tracer.unknown("super")
    return replace(method.this, kind=ancestors[0], is_open=False)
