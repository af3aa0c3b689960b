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
        for key in self._wanted:
            self._check_values(key, trace.calls)
        if self._has_times:
            self._check_times(trace.calls)
        elif not self._wanted:
            return trace
        pairs = zip(trace.calls, self.chooses(trace.calls), strict=True)
        calls = [call if is_chosen else call._replace(left_out=True) for call, is_chosen in pairs]
        if all(call.left_out for call in calls):
            raise UsageError("no call meets all of --since, --until and --where together.")
        return replace(trace, calls=calls)

    def chooses(self, calls: Sequence[Call]) -> list[bool]:
        tests = [*map(self._matching, self._wanted), *[self._is_in_time] * self._has_times]
        return [all(test(c) for test in tests) for c in calls] if tests else [True] * len(calls)

    @property
    def _has_times(self) -> bool:
        return self._since > -inf or self._until < inf

    def _is_in_time(self, call: Call) -> bool:
        return call.time is not None and self._since <= call.time < self._until

    def _check_times(self, calls: Sequence[Call]) -> None:
        if any(map(self._is_in_time, calls)):
            return
        if not (times := [call.time for call in calls if call.time is not None]):
            raise UsageError("--since and --until need timestamps, and the log has none.")
        first, last = (datetime.fromtimestamp(t, self._zone) for t in (times[0], times[-1]))
        span = f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} {self._zone}"
        raise UsageError(f"no call was made in that time. The log runs from {span}.")

    def _matching(self, key: str) -> Callable[[Call], bool]:
        read, wanted = key_reader(key, self._zone), self._wanted[key]

        @cache
        def matches(value: str | None) -> bool:
            names = _names(key, value or "")
            return any(name == w or fnmatchcase(name, w) for name in names for w in wanted)

        return lambda call: matches(read(call))

    def _check_values(self, key: str, calls: Sequence[Call]) -> None:
        check_key(key, field_names(calls))
        if not any(map(self._matching(key), calls)):
            found = sorted(filter(None, set(map(key_reader(key, self._zone), calls))))
            some = ", ".join(found[:_SHOWN_VALUES]) + ", …" * (len(found) > _SHOWN_VALUES)
            wanted = " or ".join(self._wanted[key])
            raise UsageError(f"no call has {key}={wanted}. Found: {some or 'none'}.")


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
