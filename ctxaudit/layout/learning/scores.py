"""Finds the score among the numbers of a header, whatever it is called."""

from collections.abc import Sequence
from itertools import pairwise

from ctxaudit.layout.learning.shapes import NEARLY_ALL, share
from ctxaudit.layout.patterns import lazy

_FRACTION = lazy(r"(?<![\d./_])(-?\d+\.\d+|\d+(?=%))(?!\.?\d|[a-z/])(%)?")
_DISTANCE = lazy(r"(?i)dist|abstand|\u8ddd[\u79bb\u96e2]|\u0440\u0430\u0441\u0441\u0442")


def fraction_in(header: str) -> float | None:
    found = _FRACTION.findall(header)
    return float(found[-1][0]) / (100 if found[-1][1] else 1) if found else None


def direction_of(headers: Sequence[Sequence[str]], caption: str) -> int:
    """Given each text's headers: 1 if they hold scores, -1 if distances, and 0 if neither.

    Scores lie between -1 and 1, or fall from the first chunk to the last. A `caption`, such as a
    table's first row, may name them.
    """
    found = [list(map(fraction_in, each)) for each in headers]
    if share(None not in each and len(set(each)) > 1 for each in found) < NEARLY_ALL:
        return 0
    values = [[value for value in each if value is not None] for each in found]
    falls = share(all(a >= b for a, b in pairwise(each)) for each in values) >= NEARLY_ALL
    rises = share(all(a <= b for a, b in pairwise(each)) for each in values) >= NEARLY_ALL
    if not falls and any(abs(value) > 1 for each in values for value in each):
        return 0
    is_distance = _DISTANCE.search(caption) or all(_DISTANCE.search(h) for h in headers[0])
    return -1 if rises or (is_distance and not falls) else 1
