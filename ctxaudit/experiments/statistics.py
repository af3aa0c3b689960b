"""Intervals that hold for small samples, for no differences at all, and for related calls.

A session counts as one observation, weighted by its calls: its calls may all fail together, and
a sample in which none has failed cannot show that they would not. Gains and losses each get a
Clopper-Pearson interval, and the two are joined by the method of variance estimates recovery.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, sqrt
from statistics import fmean
from typing import Literal, NamedTuple

from ctxaudit.experiments.extras import extra
from ctxaudit.trace import grouped

TAIL = 0.025  # on each side of a 95% interval
MOST_CALLS = 10**6

Verdict = Literal["safe", "harmful", "inconclusive"]


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Observation(NamedTuple):
    session: str
    value: float  # a score from 0 to 1, or a difference of two


@dataclass(frozen=True)
class Summary:
    """All that an interval needs of a sample."""

    calls: int = 0
    sessions: int = 0
    independent: float = 0  # Kish's effective number of sessions
    gain: float = 0
    loss: float = 0

    @classmethod
    def of(cls, observations: Iterable[Observation]) -> "Summary":
        sessions = grouped(observations, lambda each: each.session).values()
        if not sessions:
            return cls()
        sizes = [len(session) for session in sessions]
        means = [fmean(each.value for each in session) for session in sessions]
        return cls(
            calls=sum(sizes),
            sessions=len(sizes),
            independent=sum(sizes) ** 2 / sum(size**2 for size in sizes),
            gain=fmean([max(0, mean) for mean in means], sizes),
            loss=fmean([max(0, -mean) for mean in means], sizes),
        )

    @property
    def score(self) -> Interval:
        """Of observations from 0 to 1."""
        return _clopper_pearson(self.gain, self.independent)

    @property
    def difference(self) -> Interval:
        """Of observations from -1 to 1."""
        gain, loss = (_clopper_pearson(share, self.independent) for share in (self.gain, self.loss))
        # A session that gains does not lose, so the two errors add up more than chance would.
        both = gain.mean * loss.mean
        opposition = sqrt(both / ((1 - gain.mean) * (1 - loss.mean))) if both else 0

        def joined(first: float, second: float) -> float:
            return sqrt(first**2 + second**2 + 2 * opposition * first * second)

        mean = gain.mean - loss.mean
        low = mean - joined(gain.mean - gain.low, loss.high - loss.mean)
        high = mean + joined(gain.high - gain.mean, loss.mean - loss.low)
        return Interval(mean, max(-1, low), min(1, high))

    def verdict(self, margin: float) -> Verdict:
        _, low, high = self.difference
        return "harmful" if high < 0 else "safe" if low >= -margin else "inconclusive"

    def calls_to_settle(self, margin: float) -> int | None:
        """The sample that would give a verdict, if more sessions were like these."""

        def settles(calls: int) -> bool:
            larger = replace(self, independent=self.independent * calls / self.calls)
            return larger.verdict(margin) != "inconclusive"

        if not self.calls:
            return None
        calls = bisect_left(range(MOST_CALLS), True, self.calls, key=settles)
        return calls if calls < MOST_CALLS else None

    def sessions_in(self, calls: int) -> int:
        return ceil(self.sessions * calls / self.calls)


def check_installed() -> None:
    """Before anything is paid for."""
    _clopper_pearson(0, 1)


def _clopper_pearson(share: float, size: float) -> Interval:
    with extra():
        from scipy.special import betaincinv

    hits, misses = share * size, (1 - share) * size
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1
    return Interval(share, float(low), float(high))
