"""Timestamps as logs write them."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

# The year 5138 in seconds and 1973 in milliseconds: a larger number is in a finer unit.
_FINER_UNIT = 1e11


def epoch_seconds(value: object) -> float | None:
    """ISO text, an HTTP date, or epoch s, ms, µs or ns. A time with no zone is taken as UTC."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | datetime):
        return None
    try:
        return _in_seconds(_number(value))
    except (ValueError, OverflowError):
        return None


def _number(value: str | float | datetime) -> float:
    if isinstance(value, str):
        value = _parsed(value.strip())
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    return value


def _parsed(text: str) -> float | datetime:
    if text.replace(".", "", 1).isdigit():
        return float(text) if "." in text else int(text)
    try:
        return datetime.fromisoformat(text.upper().removesuffix(" UTC"))
    except ValueError:
        return parsedate_to_datetime(text)


def _in_seconds(number: float) -> float | None:
    for per_second in (1, 10**3, 10**6, 10**9):
        if 0 < number < _FINER_UNIT * per_second:
            return number / per_second
    return None
