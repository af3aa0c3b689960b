"""Chooses the calls to report. The others stay in the trace, since they share a cache."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from fnmatch import fnmatchcase
from functools import cache
from math import inf

from ctxaudit.assembly.keys import check_key, field_names, key_reader, time_zone
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.trace import Call, Trace

_AGO = re.compile(r"(\d{1,5})([hdw])")
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_SHOWN_VALUES = 8


class Selection:
    """Make it before the log is read, so that a mistyped option fails at once."""

    def __init__(self, settings: Settings) -> None:
        self._zone = time_zone(settings.timezone)
        self._since = _moment("--since", settings.since, self._zone) if settings.since else -inf
        self._until = _moment("--until", settings.until, self._zone) if settings.until else inf
        self._wanted: dict[str, list[str]] = defaultdict(list)
        for condition in settings.where:
            key, equals, value = condition.partition("=")
            if not (key and equals):
                raise UsageError(f"--where {condition}: write FIELD=VALUE.")
            self._wanted[key].append(value)

    def of(self, trace: Trace) -> Trace:
        tests = [self._matching(key, trace.calls) for key in self._wanted]
        if self._since > -inf or self._until < inf:
            tests.append(self._in_time(trace.calls))
        if not tests:
            return trace
        calls = [c if all(t(c) for t in tests) else c._replace(left_out=True) for c in trace.calls]
        if all(call.left_out for call in calls):
            raise UsageError("no call meets all of --since, --until and --where together.")
        return replace(trace, calls=calls)

    def _in_time(self, calls: Sequence[Call]) -> Callable[[Call], bool]:
        def test(call: Call) -> bool:
            return call.time is not None and self._since <= call.time < self._until

        if any(map(test, calls)):
            return test
        if not (times := [call.time for call in calls if call.time is not None]):
            raise UsageError("--since and --until need timestamps, and the log has none.")
        first, last = (datetime.fromtimestamp(t, self._zone) for t in (times[0], times[-1]))
        span = f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} {self._zone}"
        raise UsageError(f"no call was made in that time. The log runs from {span}.")

    def _matching(self, key: str, calls: Sequence[Call]) -> Callable[[Call], bool]:
        check_key(key, field_names(calls))
        read, wanted = key_reader(key, self._zone), self._wanted[key]

        @cache
        def matches(value: str | None) -> bool:
            names = _names(key, value or "")
            return any(name == w or fnmatchcase(name, w) for name in names for w in wanted)

        if not any(map(matches, values := set(map(read, calls)))):
            found = sorted(filter(None, values))
            some = ", ".join(found[:_SHOWN_VALUES]) + ", …" * (len(found) > _SHOWN_VALUES)
            raise UsageError(f"no call has {key}={' or '.join(wanted)}. Found: {some or 'none'}.")
        return lambda call: matches(read(call))


def _names(key: str, value: str) -> list[str]:
    """A project also goes by its folder's name, and a call's tags by any one of them."""
    if key == "project":
        return [value, re.split(r"[/\\]", value)[-1]]
    return [value, *value.split(",")] if key.rpartition(".")[2] == "tags" else [value]


def _moment(flag: str, text: str, zone: tzinfo) -> float:
    """A day given to --until is included."""
    if ago := _AGO.fullmatch(text):
        return (
            datetime.now(zone).timestamp()
            - timedelta(**{_UNITS[ago[2]]: int(ago[1])}).total_seconds()
        )
    try:
        if len(text) <= len("2026-03-02"):
            day = date.fromisoformat(text) + timedelta(days=flag == "--until")
            return datetime.combine(day, time(), zone).timestamp()
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        examples = "2026-03-02, 2026-03-02T09:30, or an age such as 12h, 7d or 4w"
        raise UsageError(f"{flag} {text}: not a time. Write {examples}.") from None
