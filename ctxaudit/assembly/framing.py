"""Learns what a host adds to a prompt, from the calls whose usage it logged."""

from collections.abc import Sequence
from operator import mul
from statistics import fmean, median
from typing import NamedTuple

from ctxaudit.trace import Call

# A count is never this far off: a larger difference is input that the log does not show.
MAX_RATIO = 1.6
CLOSE = 0.01  # an error that needs no explaining
MAX_ERROR = 0.05  # of a framing that explains the usage
MAX_LEFT_OUT = 100  # tokens of our own framing that a host may do without
ROUNDS = 8


class BilledSize(NamedTuple):
    own: int  # tokens, by our count
    blocks: int  # of messages
    has_tools: bool
    logged: int

    @classmethod
    def of(cls, call: Call, logged: int) -> "BilledSize":
        return cls(call.own_tokens, call.messages.depth, call.tools.depth > 0, logged)


class HostFraming(NamedTuple):
    """The billed size is `ratio` times our count, plus these tokens."""

    ratio: float = 1.0
    fixed: float = 0
    per_block: float = 0
    for_tools: float = 0

    def size(self, seen: BilledSize) -> float:
        return float(sum(map(mul, self, _terms(seen))))

    def errors(self, observations: Sequence[BilledSize]) -> list[float]:
        return [abs(self.size(seen) / seen.logged - 1) for seen in observations]


# How far each term is expected to stray. These decide only what the calls leave open: one short
# call that is 100 tokens over is taken for an added prompt, and a long one 10% over for a ratio.
_LEEWAY = HostFraming(ratio=0.1, fixed=100, per_block=2, for_tools=100)
_EXACT_LEEWAY = _LEEWAY._replace(ratio=0.001)


def learn(observations: Sequence[BilledSize], *, is_exact: bool) -> HostFraming | None:
    """None where a ratio alone does about as well, or nothing explains the usage."""
    observations = _below_any_ceiling(observations)
    if not observations:
        return None
    ratio = 1.0 if is_exact else median(seen.logged / seen.own for seen in observations)
    simple = _typical(HostFraming(ratio if is_plausible(ratio) else 1.0).errors(observations))
    if simple <= CLOSE:
        return None
    framing = _regress(observations, _EXACT_LEEWAY if is_exact else _LEEWAY)
    errors = framing.errors(observations)
    is_better = _typical(errors) < 0.7 * simple and median(errors) <= MAX_ERROR
    left_out = -framing.fixed - min(0, framing.for_tools)
    if not (is_better and is_plausible(framing.ratio)) or left_out > MAX_LEFT_OUT:
        return None
    return framing._replace(ratio=1.0) if is_exact else framing


def is_plausible(ratio: float) -> bool:
    return 1 / MAX_RATIO <= ratio <= MAX_RATIO


def _terms(seen: BilledSize) -> tuple[int, int, int, int]:
    return seen.own, 1, seen.blocks, seen.has_tools


def _typical(errors: list[float]) -> float:
    """A mean that a few wild figures cannot move."""
    return fmean(min(error, 0.2) for error in errors)


def _below_any_ceiling(observations: Sequence[BilledSize]) -> Sequence[BilledSize]:
    """A server that cuts long prompts bills them all alike, however long they were."""
    top = 0.98 * max((seen.logged for seen in observations), default=0)
    sizes = [seen.own for seen in observations if seen.logged >= top]
    is_cut = bool(sizes) and max(sizes) > 1.1 * min(sizes) and max(sizes) > top
    return [seen for seen in observations if seen.logged < top] if is_cut else observations


def _regress(observations: Sequence[BilledSize], leeway: HostFraming) -> HostFraming:
    """Ridge regression, reweighted so that it tends to the median and ignores outliers."""
    framing = start = HostFraming()
    columns = list(zip(*map(_terms, observations), strict=True))
    excess = [seen.logged - seen.own for seen in observations]
    noise = [2 + CLOSE * seen.logged for seen in observations]
    weights = [spread**-2 for spread in noise]
    for _ in range(ROUNDS):
        weighted = [list(map(mul, weights, column)) for column in columns]
        rows = [[sum(map(mul, w, other)) for other in (*columns, excess)] for w in weighted]
        for n, row in enumerate(rows):
            row[n] += leeway[n] ** -2
        framing = HostFraming(*map(sum, zip(start, _solved(rows), strict=True)))
        misses = (abs(framing.size(seen) - seen.logged) for seen in observations)
        weights = [1 / (s * max(s, miss)) for s, miss in zip(noise, misses, strict=True)]
    return framing


def _solved(rows: list[list[float]]) -> list[float]:
    """By elimination: a scan does not import numpy for four equations."""
    for n in range(len(rows)):
        pivot = [value / rows[n][n] for value in rows[n]]
        rows = [[a - row[n] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[n] = pivot
    return [row[-1] for row in rows]
