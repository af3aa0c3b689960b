"""How often the interval of `verify` misses a known difference, by simulation.

python benchmarks/intervals.py
"""

import random
from typing import NamedTuple

from ctxaudit.experiments.statistics import Observation, Summary

RUNS = 4000


class Traffic(NamedTuple):
    sizes: list[int]  # calls in each session
    loss: float  # the chance that a call gets worse
    gain: float = 0
    together: bool = False  # a session's calls all go the same way


CASES = {
    "5 calls": Traffic([1] * 5, 0.3, 0.1),
    "20 calls, rare losses": Traffic([1] * 20, 0.05),
    "100 calls, a loss at the margin": Traffic([1] * 100, 0.05),
    "200 calls, a loss at the margin, with noise": Traffic([1] * 200, 0.15, 0.1),
    "200 calls, noise alone": Traffic([1] * 200, 0.16, 0.16),
    "50 calls, every one differs": Traffic([1] * 50, 0.5, 0.5),
    "20 sessions of 10 that fail together": Traffic([10] * 20, 0.1, 0.02, together=True),
    "one session of 100, and 100 of one": Traffic([100] + [1] * 100, 0.1, together=True),
}


def misses(traffic, runs, chance):
    """The shares of intervals that lie wholly above the truth, and wholly below it."""
    weights = traffic.loss, traffic.gain, 1 - traffic.loss - traffic.gain
    truth, above, below = traffic.gain - traffic.loss, 0, 0
    for _ in range(runs):
        observations = []
        for session, size in enumerate(traffic.sizes):
            values = chance.choices((-1, 1, 0), weights, k=size)
            values = values[:1] * size if traffic.together else values
            observations += [Observation(str(session), value) for value in values]
        _, low, high = Summary.of(observations).difference
        above, below = above + (low > truth), below + (high < truth)
    return above / runs, below / runs


if __name__ == "__main__":
    for name, traffic in CASES.items():
        above, below = misses(traffic, RUNS, random.Random(1))
        print(f"| {name} | {1 - above - below:.1%} | {above:.1%} |")
