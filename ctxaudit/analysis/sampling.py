"""A look at a few calls, which spares a healthy log the search for a fault that is a habit."""

from collections.abc import Callable, Sequence
from random import Random

from ctxaudit.analysis.hits import F, Hit
from ctxaudit.trace import Call

SAMPLE = 60  # calls: a fault in one call of ten is then missed less than once in 500 logs


def habitual(calls: Sequence[Call], fault: Callable[[Call], Hit[F] | None]) -> list[Hit[F]]:
    """The fault of each call, if a sample of them shows any."""
    is_shown = len(calls) <= SAMPLE or any(map(fault, Random(0).sample(calls, SAMPLE)))
    return list(filter(None, map(fault, calls))) if is_shown else []
