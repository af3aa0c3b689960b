"""The score and the gates. A warning leaves 92% of the score, and an error 70%."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from ctxaudit.audit import Conclusions, Diagnosis
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.scoring.gates import Gate, check_gates, fails, gates
from ctxaudit.scoring.score import score
from ctxaudit.scoring.text_changes import TextChange, TextComparison
from tests.scoring.snapshots import compared, prompt, snapshot, totals

RULES = [SimpleNamespace(id=name, category=name) for name in ("cache", "history", "tools")]


def found(rule, severity="warning", category="history", risk=None, **fields):
    return Diagnosis(rule, category, "p", severity, "high", 1, "", (), "", risk, (), **fields)


def scored(*findings, cost=3000, safe=3000):
    return score(Conclusions(RULES, findings, cost, safe, safe, None, {"tools": ""}, set(), ()))


def overall(*findings, **money):
    return scored(*findings, **money).overall


def test_each_kind_of_fault_counts_once():
    assert overall() == overall(found("a", "info")) == 100
    assert overall(found("a")) == overall(found("a"), found("a")) == 92
    assert overall(found("a"), found("b")) == 85  # 84.64
    assert overall(found("a", "error")) == overall(found("a"), found("a", "error")) == 70
    assert overall(found("a", "error"), found("b")) == 64  # 64.4
    assert overall(found("a", category="cache"), found("b", category="cache")) == 92
    assert overall(found("unfilled-placeholder", "error")) == 0
    assert overall(found("unfilled-placeholder")) == 92


def test_waste_is_scored_by_band():
    # 92 x 0.90 from a tenth of the bill, and 92 x 0.75 from a third
    assert [overall(found("a", saving=n)) for n in (299, 300, 999, 1000)] == [92, 83, 83, 69]
    assert overall(found("a", saving=150), found("a", saving=150)) == 83
    assert overall(found("a", saving=299), found("a")) == 92
    assert overall(found("a", "error", saving=1000, costly=True)) == 69  # not an error as well


def test_only_what_can_be_saved_safely_and_together_is_waste():
    assert overall(found("a", saving=1000), safe=300) == 83
    assert overall(found("a", saving=1000, risk="Lossy.")) == 92
    assert overall(found("a", "info", saving=1000)) == 100
    assert overall(found("a", saving=1000), cost=None, safe=None) == 92


def test_a_category_that_was_not_checked_has_no_score():
    assert scored(found("a"), found("b", "error", "cache")).categories == {
        **dict.fromkeys(["budget", "retrieval", "tools"]),
        "cache": 70,
        "history": 92,
    }


def gated(comparison=None, failing=0, cost=2.0, **settings):
    settings = Settings(**{"fail_on": "never"} | settings)
    sums = totals(cost=cost)
    return list(gates(settings, failing=failing, score=80, totals=sums, comparison=comparison))


def test_which_findings_fail():
    assert [fails(each, "new", "warning") for each in ("error", "warning", "info")] == [1, 1, 0]
    assert not fails("error", "known", "warning")
    assert not fails("error", None, "never")
    assert gated(fail_on="error") == [Gate("fail_on", "error", 0, True)]
    assert gated(fail_on="error", failing=2) == [Gate("fail_on", "error", 2, False)]


def test_a_limit_that_is_just_met_passes():
    assert gated(min_score=80) == [Gate("min_score", 80, 80, True)]
    assert gated(min_score=81) == [Gate("min_score", 81, 80, False)]
    assert gated(max_cost_per_call=2) == [Gate("max_cost_per_call", 2, 2, True, "call")]
    (session,) = gated(max_cost_per_call=19, cost_per="session")  # 100 calls x 2 in 10 sessions
    assert session == Gate("max_cost_per_call", 19, 20, False, "session")
    dearer = compared(snapshot(), snapshot(prompt(cost=2.5)))
    assert gated(dearer, max_cost_increase=25) == [Gate("max_cost_increase", 25, 25, True, "call")]
    assert not gated(dearer, max_cost_increase=24)[0].passed


def test_an_unknown_cost_fails():
    unknown = gated(cost=None, max_cost_per_call=9, max_cost_increase=9)
    assert [(gate.actual, gate.passed) for gate in unknown] == [(None, False)] * 2


def test_the_gate_on_text():
    def gate(level, *statuses, unknown=None):
        changes = tuple(TextChange(each, "p", "", 1, 1, None, None, None) for each in statuses)
        same = compared(snapshot(), snapshot())
        return gated(replace(same, fixed_text=TextComparison(changes, unknown)), fail_on_text=level)

    every = "removed", "changed", "added", "unsure"
    assert gate("removed", *every, unknown="why") == [Gate("fail_on_text", "removed", 1, False)]
    assert gate("changed", *every) == [Gate("fail_on_text", "changed", 3, False)]
    assert gate("removed", "added") == [Gate("fail_on_text", "removed", 0, True)]
    assert gate("removed", unknown="why") == [Gate("fail_on_text", "removed", None, False)]
    assert gate("never", *every) == gated(fail_on_text="removed") == []


def test_a_gate_that_compares_needs_a_baseline():
    check_gates(Settings())
    for key, value in ("max_cost_increase", 5), ("fail_on_text", "removed"):
        check_gates(Settings(baseline="old.json", **{key: value}))
        flag = key.replace("_", "-")
        with pytest.raises(UsageError, match=f"^a.yaml:3: --{flag} needs a --baseline.$"):
            check_gates(Settings(places={(key,): "a.yaml:3"}, **{key: value}))
