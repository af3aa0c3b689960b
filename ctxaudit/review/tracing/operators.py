"""Operators."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ctxaudit.review.slots import Filler
from ctxaudit.review.syntax.nodes import Operation, name_of
from ctxaudit.review.tracing import containers, formats, strings
from ctxaudit.review.tracing.scopes import Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Value,
    known,
    truth,
    weight,
)

LARGEST = 10**12
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SAME = {"==": True, "is": True, "!=": False, "is not": False}


def operate(tracer: Tracer, node: Operation, scope: Namespace) -> Value:
    sign, left = node.operator, tracer.evaluate(node.left, scope)
    holds = truth(left)
    if sign == "not":
        return Unknown("value") if holds is None else not holds
    if sign in ("and", "or") and holds is (sign == "or"):
        return left
    right = tracer.evaluate(node.right, scope)
    if sign == "and":
        return right if holds or truth(right) is False or weight(right) > 2 else Unknown("value")
    if sign == "or":
        return right if holds is False else either(tracer, left, right)
    if sign in _SAME:
        same = _are_equal(left, right)
        return Unknown("value") if same is None else same is _SAME[sign]
    if sign in ("in", "not in"):
        found = _holds(right, left)
        return Unknown("value") if found is None else found is (sign == "in")
    if sign in _ORDER:
        for size, name, limit in (left, node.left, right), (right, node.right, left):
            if _is_number(limit) and isinstance(size, Unknown):
                tracer.comparisons.append((f"{name_of(name)} {size.path}", limit, node.at))
        are_known = _is_number(left) and _is_number(right)
        return _ORDER[sign](left, right) if are_known else Unknown("value")
    if sign == "+=" and isinstance(left, TracedList):
        containers.add(tracer, left, right, name_of(node.left), node.at)
        return left
    return _combine(tracer, sign.removesuffix("="), left, right, node)


def either(tracer: Tracer, first: Value, second: Value) -> Value:
    """One of two values, when it is not known which."""
    if isinstance(first, TracedList) and isinstance(second, TracedList) and first.appends:
        return first
    best = max(first, second, key=weight)
    changing = [
        v for v in (first, second) if isinstance(v, Unknown) and v.provenance.filler.changes
    ]
    if changing and weight(best) < 100 and not isinstance(best, TracedList):
        return changing[0]  # such as `user_name or "guest"`
    is_flag = best is None or isinstance(best, bool) or known(best) == ""
    return next((v for v in (first, second) if isinstance(v, Unknown)), best) if is_flag else best


def _combine(tracer: Tracer, sign: str, left: Value, right: Value, node: Operation) -> Value:
    sides = left, right
    if sign in _ARITHMETIC and all(map(_is_number, sides)) and (right or sign in "+-*"):
        result = _ARITHMETIC[sign](left, right)
        return result if abs(result) < LARGEST else Unknown("value")
    if sign == "+" and any(isinstance(side, TracedList) for side in sides):
        return containers.chained(tracer, left, right)
    if sign == "~" or (sign == "+" and any(isinstance(side, TracedText) for side in sides)):
        start = node.left.at if isinstance(node.left, Operation) else node.at
        parts = strings.as_words(tracer, left, start), strings.as_words(tracer, right, node.at)
        return strings.joined(tracer, parts)
    if sign == "%" and isinstance(left, TracedText):
        return formats.percent(tracer, left, right)
    if sign == "*" and isinstance(left, TracedText) and isinstance(right, int):
        tracer.spend(right // 20)
        return strings.joined(tracer, [left] * right)
    if sign == "|" and isinstance(left, TracedMap) and isinstance(right, TracedMap):
        return replace(left, values=left.values | right.values, lines=left.lines | right.lines)
    for side in sides:  # a clock that is shifted is a clock, and one that is rounded may not be
        if sign in "+-*" and isinstance(side, Unknown) and side.provenance.filler is Filler.CLOCK:
            return side
    name = next((side.name for side in sides if isinstance(side, Unknown)), "value")
    return Unknown(sign, label=name, arguments=sides)


def _is_number(value: Value) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _are_equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return None
    if left is None or right is None:
        return left is right
    if isinstance(left, TracedText) and isinstance(right, TracedText):
        return None if None in (left.known, right.known) else left.known == right.known
    are_plain = isinstance(left, int | float) and isinstance(right, int | float)
    return left == right if are_plain else None


def _holds(whole: Value, part: Value) -> bool | None:
    text = known(part)
    if text is None:
        return None
    match whole:
        case TracedText():
            return text in whole.outline or (None if whole.known is None else False)
        case TracedMap():
            return text in whole.values or (None if whole.is_open or not whole.values else False)
        case TracedList() if whole.values and None not in (texts := list(map(known, whole.values))):
            return text in texts
    return None
