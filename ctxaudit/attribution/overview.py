"""The keys that say something about a log, for a reader who named none."""

from collections import defaultdict
from collections.abc import Sequence

from ctxaudit.assembly.keys import KEYS, PERIODS
from ctxaudit.attribution.spending import Spending
from ctxaudit.attribution.tables import PART_KEYS, Keys
from ctxaudit.trace import Call

_SUBJECTS = "project", "subagent", "model", "prompt"
CANDIDATES: list[Keys] = [(key,) for key in (*PERIODS, *_SUBJECTS, *PART_KEYS)]
DAY = 24 * 3600
_SPANS = {"hour": DAY / 2, "day": 62 * DAY, "week": 366 * DAY}
# A field with more values than this, or with a value for most calls, names calls and no groups.
_MOST_VALUES = 200


def overview(spending: Spending) -> list[Keys]:
    """When, on what and why: those of the `CANDIDATES` that have something to show."""
    rows = {keys: breakdown.table.keys() for keys, breakdown in spending.breakdowns.items()}
    period = period_for(spending.times)
    varied = [key for key in _SUBJECTS if len(rows[key,]) > 1]
    uses_tools = any(tool for (tool,) in rows["tool",])
    keys = [*([period] if period else []), *varied, "cause", "zone", *["tool"] * uses_tools]
    return [(key,) for key in keys]


def period_for(times: Sequence[float]) -> str | None:
    """The shortest that divides the log into few enough. None with no timestamps."""
    if not times:
        return None
    return next((name for name, most in _SPANS.items() if times[-1] - times[0] <= most), "month")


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
