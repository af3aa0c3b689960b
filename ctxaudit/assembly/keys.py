"""The values that calls are grouped and chosen by."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ctxaudit.errors import UsageError, did_you_mean
from ctxaudit.trace import Call

KeyReader = Callable[[Call], str | None]  # None where the call has no such value

PERIODS = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
_OWN: dict[str, KeyReader] = {
    "model": lambda call: call.model or None,
    "prompt": lambda call: call.prompt,
    "session": lambda call: call.session,
    "project": lambda call: call.project or None,
    "subagent": lambda call: "yes" if call.subagent else "no",
}
KEYS = (*PERIODS, *_OWN)
_SHOWN_FIELDS = 30
_QUARTER_HOUR = 900  # no time zone's hour begins inside one


def key_reader(key: str, zone: tzinfo) -> KeyReader:
    if key in PERIODS:
        period = cache(lambda start: datetime.fromtimestamp(start, zone).strftime(PERIODS[key]))
        return lambda call: None if (t := call.time) is None else period(t - t % _QUARTER_HOUR)
    if key in _OWN:
        return _OWN[key]
    return lambda call: next((value for name, value in call.fields if name == key), None)


def check_key(key: str, found: Sequence[str], keys: Sequence[str] = KEYS) -> None:
    """It must be one of `keys`, or a field that was `found` in the log."""
    if key not in keys and key not in found:
        more = f" and {len(found) - _SHOWN_FIELDS:,} more" * (len(found) > _SHOWN_FIELDS)
        fields = f"the fields {', '.join(found[:_SHOWN_FIELDS])}{more}" if found else "no fields"
        raise UsageError(
            f"no call has {key!r}.{did_you_mean(key, [*keys, *found])}\n"
            f"The keys are {', '.join(keys)}. This log has {fields}."
        )


def every_period(key: str, calls: Sequence[Call], zone: tzinfo, most: int = 120) -> list[str]:
    """From the first call to the last, those with no call too. Of too many, the latest."""
    times = [call.time for call in calls if call.time is not None]
    moment, step = times[-1], _QUARTER_HOUR if key == "hour" else 12 * 3600
    periods: dict[str, None] = {}
    while len(periods) < most:
        periods[datetime.fromtimestamp(max(moment, times[0]), zone).strftime(PERIODS[key])] = None
        if moment <= times[0]:
            break
        moment -= step
    return sorted(periods)


def field_names(calls: Iterable[Call]) -> list[str]:
    return sorted({name for fields in {call.fields for call in calls} for name, _ in fields})


def time_zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"--timezone {name}: unknown. Give a name like Europe/Paris.") from None
