"""Values in other tools' logs: any may be absent, null, or JSON inside a string."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ctxaudit.apis import Json

# The year 5138 in seconds and 1973 in milliseconds: a larger number is in a finer unit.
_FINER_UNIT = 1e11
_RECENT_UTC = re.compile(r"20\d\d-\d\d-\d\dT[\d:.]+Z").fullmatch


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Any other value is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def mapping(value: Any) -> Json:
    if isinstance(value, str):
        value = decoded(value)
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Json]:
    """The objects in an array."""
    value = decoded(value)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(value: Any, *paths: str) -> Any:
    """The first of these keys that is not null. A slash steps into an object."""
    top = value if type(value) is dict else mapping(value)
    for path in paths:
        if "/" in path:
            key, _, rest = path.partition("/")
            found = first(top[key], rest) if key in top else None
        else:
            found = top.get(path)
        if found is not None:
            return found
    return None


def present(value: Any) -> Json:
    """An object without its nulls, which SDKs log for arguments that were not given."""
    return {key: item for key, item in mapping(value).items() if item is not None}


def number(value: Any) -> float | None:
    if value is None or isinstance(value, bool):
        return None
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) else None


def whole_number(value: Any) -> int | None:
    if value is None or (type(value) is int and 0 <= value < 2**53):  # nearly every one
        return value
    parsed = number(value)
    return None if parsed is None or parsed < 0 else int(parsed)


def name(value: Any) -> str | None:
    return str(value) or None if isinstance(value, (str, int)) else None


def epoch_seconds(value: Any) -> float | None:
    """ISO text, an HTTP date, or epoch s, ms, µs or ns. A time with no zone is taken as UTC."""
    # Nearly every line has a time, and most are in one of these two forms.
    if type(value) in (int, float) and 0 < value < _FINER_UNIT:
        return float(value)
    if type(value) is str and _RECENT_UTC(value):
        try:
            return datetime.fromisoformat(value).timestamp()
        except ValueError:
            return None
    epoch = number(value)
    if epoch and str(value).isdecimal():
        epoch = int(value)  # a float would round nanoseconds
    elif epoch is None and isinstance(value, str | datetime):
        with suppress(ValueError, OverflowError):
            moment = _moment(str(value).strip())
            epoch = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    for per_second in (1, 10**3, 10**6, 10**9):
        if epoch and 0 < epoch < _FINER_UNIT * per_second:
            return epoch / per_second
    return None


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.upper().removesuffix(" UTC"))
    except ValueError:
        from email.utils import parsedate_to_datetime  # slow to import

        return parsedate_to_datetime(text)
