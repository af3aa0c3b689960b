"""What code does to lists and dictionaries."""

from dataclasses import replace

from ctxaudit.review.tracing import clocks, strings
from ctxaudit.review.tracing.members import member
from ctxaudit.review.tracing.scopes import MISSING, Closure
from ctxaudit.review.tracing.targets import store
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    ANY_KEY,
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Use,
    Value,
    key_of,
    truth,
)
from ctxaudit.trace.rendering import FileLine

CUTS = "pop", "popleft", "shift", "splice", "remove", "clear"
DATE_LENGTH = len("2026-01-05T09")


def chained(tracer: Tracer, *lists: Value) -> TracedList:
    values: list[Value] = []
    for each in lists:
        values += (
            each.values if isinstance(each, TracedList) else [each] * isinstance(each, Unknown)
        )
    tracer.spend(len(values) // 100)
    whole = tuple(each for each in lists if isinstance(each, TracedList))
    return TracedList(tuple(values), tracer.rounds, whole)


def add(
    tracer: Tracer, items: TracedList, more: Value, name: str, at: FileLine, index: int = -1
) -> None:
    added = chained(tracer, more).values
    index = len(items.values) if index < 0 else index
    tracer.spend(len(items.values) // 100)
    tracer.journal.write(vars(items), "values", items.values[:index] + added + items.values[index:])
    if isinstance(more, TracedList) and more is not items:
        tracer.journal.write(vars(items), "includes", (*items.includes[-20:], more))
    items.appends += ((item, name, at) for item in added[:4])


def sliced(tracer: Tracer, whole: Value, start: Value, end: Value) -> Value:
    if isinstance(whole, TracedText):
        return strings.sliced(tracer, whole, start, end)
    if isinstance(whole, Unknown):
        part = replace(whole, path=f"{whole.path}[]", options={})
        return clocks.as_date(part) if isinstance(end, int) and 0 < end <= DATE_LENGTH else part
    if not isinstance(whole, TracedList) or not all(
        isinstance(b, int | None) for b in (start, end)
    ):
        return Unknown("value")
    keeps_growing = (start or 0) >= 0 and (end is None or end < 0)
    return TracedList(whole.values[start:end], tracer.rounds, (whole,) * keeps_growing)


def keys_of(table: TracedMap) -> TracedList:
    at = next(iter(table.lines.values()), FileLine("", 1))
    keys = (
        Unknown("key") if k == ANY_KEY else TracedText.of(k, table.lines.get(k, at))
        for k in table.values
    )
    return TracedList(tuple(keys))


def method(tracer: Tracer, subject: Value, use: Use) -> Value:
    """`MISSING` if it is no method of a list or a dictionary."""
    if isinstance(subject, TracedList):
        return _of_list(tracer, subject, use)
    if isinstance(subject, TracedMap) and not subject.kind and use.name not in subject.values:
        return _of_table(tracer, subject, use)
    if isinstance(subject, Unknown) and use.name in ("slice", "substring", "substr"):
        return sliced(tracer, subject, use.given(0), use.given(1))
    if isinstance(subject, Unknown) and use.name == "get" and key_of(use.given(0)) != ANY_KEY:
        found = member(tracer, subject, key_of(use.given(0)))
        return found if truth(use.given(1)) is not True else use.given(1)
    if isinstance(subject, Unknown) and use.name == "map":
        return replace(subject, arguments=(), options={})
    return MISSING


def _of_list(tracer: Tracer, items: TracedList, use: Use) -> Value:
    first, given = use.given(0), TracedList(tuple(use.arguments))
    match use.name:
        case "append" | "push":
            add(tracer, items, given, use.subject, use.at)
        case "extend":
            add(tracer, items, first, use.subject, use.at)
        case "unshift":
            add(tracer, items, given, use.subject, use.at, 0)
        case "insert":
            index = first if isinstance(first, int) else -1
            add(tracer, items, TracedList((use.given(1),)), use.subject, use.at, index)
        case "join":
            return strings.join(tracer, first or TracedText.of(",", use.at), items, use.at)
        case "copy":
            return chained(tracer, items)
        case "concat":
            more = (
                each if isinstance(each, TracedList) else TracedList((each,))
                for each in use.arguments
            )
            return chained(tracer, items, *more)
        case "slice":
            return sliced(tracer, items, first, use.given(1))
        case "filter" if isinstance(first, Unknown) and first.path == "Boolean":
            return TracedList(tuple(each for each in items.values if truth(each) is not False))
        case "map" | "forEach" if isinstance(first, Closure):
            turns = enumerate(tracer.turns(items, use.subject))
            mapped = tuple(tracer.call(first, (item, index), {}) for index, item in turns)
            return TracedList(mapped, tracer.rounds, (items,))
        case name:
            items.is_cut |= name in CUTS
    return Unknown("value")


def _of_table(tracer: Tracer, table: TracedMap, use: Use) -> Value:
    key, default = key_of(use.given(0)), use.given(1)
    is_set = key in table.values or ANY_KEY in table.values
    match use.name:
        case "get" | "pop":
            is_absent = not is_set and key != ANY_KEY and table.values and not table.is_open
            if is_absent or (not is_set and default is not None):
                return default
            return member(tracer, table, key, use.subject)
        case "setdefault" | "set":
            if use.name == "set" or not is_set:
                store(tracer, table, key, default)
            return member(tracer, table, key, use.subject)
        case "update":
            for name, value in use.variables.values.items():
                store(tracer, table, name, value)
            table.is_open |= isinstance(use.given(0), Unknown) or use.variables.is_open
        case "copy":
            return replace(table, values=dict(table.values))
        case "keys" | "values" | "items" | "entries" if table.values:
            return view(table, use.name)
    return Unknown("value")


def view(table: TracedMap, which: str) -> TracedList:
    keys, values = keys_of(table).values, tuple(table.values.values())
    pairs = tuple(TracedList(pair) for pair in zip(keys, values, strict=True))
    return TracedList({"keys": keys, "values": values}.get(which, pairs))
