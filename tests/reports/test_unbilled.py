"""Calls that were rejected, or have no price."""

import pytest

from tests.reports.logs import support


def rejected(calls):
    failure = {"status": 401, "response": {"error": {"message": "Bad key."}}}
    return [record | failure for record in support(calls, seed=2)]


@pytest.mark.parametrize("extra", [rejected(8), support(4, seed=2, model="home-made")])
def test_they_lower_no_average(cli, log, extra):
    alone = cli("scan", log(support()), "--format", "json").json["totals"]["cost_per_call_usd"]
    path = log(support() + extra)
    scanned = cli("scan", path, "--format", "json").json["projection"]["cost_usd"]
    replayed = cli("whatif", path, "--format", "json").json["outcomes"][0]
    figures = scanned, replayed["projected_cost_usd"], 1000 * replayed["cost_per_call_usd"]
    assert figures == pytest.approx([1000 * alone] * 3, rel=0.001)


@pytest.mark.parametrize("served", [0, 8])
def test_they_leave_the_other_side_of_a_diff_alone(cli, log, served):
    old, new = log(support(), "old.jsonl"), log(support(served) + rejected(8))
    diff = cli("diff", old, new, "--format", "json").json
    assert diff["projected_before_usd"] == pytest.approx(1000 * diff["before"]["cost_per_call_usd"])


@pytest.mark.parametrize("name", ["text", "json", "markdown", "sarif", "junit", "html"])
def test_every_format_says_that_the_calls_failed(cli, log, name):
    run = cli("scan", log(rejected(3)), "--format", name)
    assert (run.status, "Every call failed" in run.out) == (1, True)  # rejected-calls is an error
    assert "Nothing to fix" not in run.out


@pytest.mark.parametrize(("failures", "is_said"), [(2, False), (3, True)])
def test_most_is_over_half(cli, log, failures, is_said):
    assert ("Most calls failed" in cli("scan", log(support(2) + rejected(failures))).out) is is_said
