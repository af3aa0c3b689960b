import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.intervals import CASES, misses
from ctxaudit.experiments.statistics import Observation, Summary


def summary(values, per_session=1):
    return Summary.of(Observation(str(n // per_session), v) for n, v in enumerate(values))


def test_no_differences_leave_the_exact_bound_for_no_events():
    bound = 1 - 0.025 ** (1 / 100)
    assert summary([0] * 100).difference == pytest.approx((0, -bound, bound))


def test_it_takes_72_calls_to_show_that_nothing_is_lost():
    assert summary([0] * 5).calls_to_settle(0.05) == 72
    assert [summary([0] * n).verdict(0.05) for n in (71, 72)] == ["inconclusive", "safe"]


def test_calls_of_one_session_count_once():
    assert summary([0] * 500, per_session=100).difference == summary([0] * 5).difference


def test_a_loss_that_is_shown_is_harmful_even_within_the_margin():
    found = summary([-1] * 20 + [0] * 980)
    assert found.difference.low > -0.05
    assert found.verdict(0.05) == "harmful"


@pytest.mark.parametrize("case", CASES)
def test_the_interval_covers_the_truth(case):
    too_high, too_low = misses(CASES[case], 300, random.Random(0))
    assert max(too_high, too_low) <= 0.04


@given(st.lists(st.sampled_from([-1, -0.5, 0, 0.3, 1]), min_size=1), st.integers(1, 5))
def test_the_interval_holds_its_mean_and_turns_with_the_sign(values, size):
    mean, low, high = summary(values, size).difference
    assert -1 <= low <= mean <= high <= 1
    assert summary([-v for v in values], size).difference == pytest.approx((-mean, -high, -low))
