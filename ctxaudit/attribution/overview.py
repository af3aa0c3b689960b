"""The keys that say something about a log, for a reader who named none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC

from ctxaudit.assembly.keys import KEYS, key_reader
from ctxaudit.attribution.tables import PART_KEYS, Keys
from ctxaudit.trace import Call, Trace

DAY = 24 * 3600
_SPANS = {"hour": DAY / 2, "day": 62 * DAY, "week": 366 * DAY}
# A field with more values than this, or with a value for most calls, names calls and no groups.
_MOST_VALUES = 200


def overview(trace: Trace) -> list[Keys]:
    """When, on what and why."""
    calls = trace.reported
    period = period_for(calls)
    keys = [*([period] if period else []), *varied_keys(calls), "cause", "zone"]
    uses_tools = any(call.tools.depth or call.messages.tally.results for call in calls)
    return [(key,) for key in keys + ["tool"] * uses_tools]


def period_for(calls: Sequence[Call]) -> str | None:
    """The shortest that divides the log into few enough. None with no timestamps."""
    times = [call.time for call in calls if call.time is not None]
    if not times:
        return None
    return next((name for name, most in _SPANS.items() if times[-1] - times[0] <= most), "month")


def varied_keys(calls: Sequence[Call]) -> Iterator[str]:
    for key in "project", "subagent", "model", "prompt":
        if len(set(map(key_reader(key, calls, UTC), calls))) > 1:
            yield key


def grouping_fields(calls: Sequence[Call]) -> list[str]:
    """Those whose values are names that many calls share, the fewest values first."""
    values = defaultdict(set)
    for fields in {call.fields for call in calls}:
        for name, value in fields:
            values[name].add(value)
    most = min(_MOST_VALUES, len(calls) // 3)
    names = (
        n for n, found in values.items() if 1 < len(found) <= most and n not in KEYS + PART_KEYS
    )
    worded = (name for name in names if any(c.isalpha() for v in values[name] for c in v))
    return sorted(worded, key=lambda name: (len(values[name]), name))
