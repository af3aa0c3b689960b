"""Numbers in words. A real amount is never rounded to nothing, and unknown is never zero."""

from math import floor, log10

UNKNOWN = "unknown"


def money(dollars: float | None) -> str:
    if dollars is None:
        return UNKNOWN
    size = abs(dollars)
    shown = float(f"{size:.2g}")  # rounding may carry it to the next power of ten
    places = 0 if round(size, 2) >= 1000 or not size else max(2, 1 - floor(log10(shown)))
    return f"{'-' * (dollars < 0)}${size:,.{places}f}"


def tokens(count: float | None) -> str:
    if count is None:
        return UNKNOWN
    for size, suffix in (1e9, "B"), (1e6, "M"):
        if abs(count) >= size:
            return f"{count / size:,.1f}{suffix}"
    return f"{count:,.0f}"


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    if 0 < share < 0.0095:
        return f"{share:.1%}" if share >= 0.001 else "<0.1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:,.0%}"


def duration(seconds: float) -> str:
    for unit, size in ("day", 86400), ("hour", 3600):
        if seconds >= 2 * size:
            return plural(round(seconds / size), unit)
    return plural(round(seconds / 60), "minute")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def per(unit: str) -> str:
    """Follows an amount that is projected over this unit."""
    return "a month" if unit == "month" else f"per {unit}"
