"""Fills the slots of `str.format`, `%` and `string.Template`."""

import re
from collections.abc import Sequence
from itertools import count

from ctxaudit.review.tracing.clocks import formatted
from ctxaudit.review.tracing.members import member
from ctxaudit.review.tracing.strings import substituted
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import TracedList, TracedMap, TracedText, Value
from ctxaudit.trace.rendering import FileLine

_BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>[\w.\[\]]*)(![rsa])?(?P<spec>:[^{}\"']{0,40})?\}")
_PERCENT = re.compile(r"%%|%(\((?P<name>\w+)\))?[sdrf]")
_DOLLARS = re.compile(r"\$\$|\$\{?(?P<name>[A-Za-z_][\w.]*(?=\})|[A-Za-z_]\w*)\}?")
# In a file that no code is seen to fill, braces around anything but a name are just text.
NAMED_SLOT = re.compile(r"(?<!\{)\$?\{(?P<name>[A-Za-z_][\w.]*)(?P<spec>:%[^{}]{1,40})?\}(?!\})")


def braces(
    tracer: Tracer, words: TracedText, named: TracedMap, listed: Sequence[Value] = ()
) -> TracedText:
    return fill(tracer, words, _BRACES, named, listed)


def dollars(tracer: Tracer, words: TracedText, named: TracedMap) -> TracedText:
    return fill(tracer, words, _DOLLARS, named)


def percent(tracer: Tracer, words: TracedText, given: Value) -> TracedText:
    listed = given.values if isinstance(given, TracedList) else [given]
    return fill(
        tracer, words, _PERCENT, given if isinstance(given, TracedMap) else TracedMap(), listed
    )


def fill(
    tracer: Tracer,
    words: TracedText,
    pattern: re.Pattern[str],
    named: TracedMap,
    listed: Sequence[Value] = (),
) -> TracedText:
    positions = count()

    def value_of(slot: re.Match[str], at: FileLine) -> Value:
        if slot[0] in ("{{", "}}", "%%", "$$"):
            return TracedText.of(slot[0][0], at)
        first, *steps = re.findall(r"\w+", slot["name"] or "") or [str(next(positions))]
        if first.isdecimal():
            value = member(tracer, TracedList(tuple(listed)), first[:9])
        else:
            value = named.values[first] if first in named.values else tracer.unknown(first)
        for step in steps:
            value = member(tracer, value, step, first)
        return formatted(value, [slot.groupdict().get("spec") or ""])

    return substituted(tracer, words, pattern, value_of)
