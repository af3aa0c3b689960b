"""Values in other tools' logs: any may be absent, null, or JSON inside a string."""

import json
import math
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from ctxaudit.apis import Json

# The year 5138 in seconds and 1973 in milliseconds: a larger number is in a finer unit.
_FINER_UNIT = 1e11


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Any other value is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def mapping(value: Any) -> Json:
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Json]:
    """The objects in an array."""
    value = decoded(value)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(value: Any, *paths: str) -> Any:
    """The first of these keys that is not null. A slash steps into an object."""
    top = mapping(value)
    for path in paths:
        key, _, rest = path.partition("/")
        found = top.get(key)
        if found is not None and rest:
            found = first(found, rest)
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
    parsed = number(value)
    return None if parsed is None or parsed < 0 else int(parsed)


def name(value: Any) -> str | None:
    return str(value) or None if isinstance(value, str | int) else None


def epoch_seconds(value: Any) -> float | None:
    """ISO text, an HTTP date, or epoch s, ms, µs or ns. A time with no zone is taken as UTC."""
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
        return parsedate_to_datetime(text)
