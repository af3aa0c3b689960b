"""The search for the cheapest variant, on a bill of 10,000 tokens and savings that are given."""

from ctxaudit.engine import Evaluation, Variant, edit
from ctxaudit.engine.editing import Effect
from ctxaudit.engine.search import cache_edits, cheapest
from ctxaudit.replay import Tokens
from tests.paper import CATALOG, call


def histories(turns):
    return [edit(f"{way} {turns}", f"history-{way}", turns=turns) for way in ("window", "summary")]


def steps(saves, *given, overflows=lambda labels: None, caching=True):
    """`saves` has tokens by label, or by labels that must come together."""

    def run(variant):
        labels = {each.label for each in variant.edits}
        saved = sum(tokens for key, tokens in saves.items() if set(key.split("+")) <= labels)
        effects = {e: Effect(risk="Lossy." if "history" in e.name else None) for e in variant.edits}
        billed = [call("cheap")], [Tokens(10_000 - saved)]
        return Evaluation(variant, effects, *billed, CATALOG, overflows=overflows(labels))

    found = cheapest(run(Variant(given, caching)), run, histories)
    assert all(step.edit.optional == (not step.risk) for step in found)
    return [(step.edit.label, step.saving) for step in found]


def test_a_step_must_be_worth_making():
    assert steps({"drop-repeats": 20}) == []  # 0.2%
    assert steps({"drop-repeats": 21}) == [("drop-repeats", 21)]
    assert steps({"window 5": 200}) == []  # 2%, since it loses something
    assert steps({"window 5": 201}) == [("window 5", 201)]


def test_safe_steps_come_first_and_are_tried_again_after_a_lossy_one():
    saves = {"window 5": 900, "summary 5": 1000, "window 2": 5000, "--ttl long": 100}
    assert steps(saves | {"summary 5+place-markers": 50}) == [
        *[("--ttl long", 100), ("summary 5", 1000), ("place-markers", 50)]
    ]


def test_what_the_user_chose_stays():
    saves = {"window 5": 1000, "--ttl short": 100, "drop-repeats": 100, "append-only": 100}
    given = histories(9)[0], edit("mine", "set-lifetime"), edit("mine", "drop-repeats")
    assert "window 5" not in dict(steps(saves, given[0]))
    assert steps(saves, *given[1:]) == [("append-only", 100), ("window 5", 1000)]
    assert steps({"place-markers": 100}, caching=False) == []


def test_fewer_turns_are_kept_only_while_calls_overflow():
    def left(**by_label):
        return lambda labels: min([3, *(by_label.get(e.replace(" ", ""), 3) for e in labels)])

    saves = {"drop-repeats": 100, "window 2": 900, "summary 2": -50, "window 1": 2000}
    fitting = left(window5=2, window2=1, summary2=0, window1=0)
    assert steps(saves, overflows=fitting) == [("drop-repeats", 100), ("summary 2", -50)]
    assert steps({}, overflows=left(window1=2)) == [("window 1", 0)]
    assert steps(saves, overflows=lambda labels: 3 + len(labels)) == []
    for before in 0, None:
        growing = steps(saves, overflows=lambda e, n=before: 1 if "drop-repeats" in e else n)
        assert growing == []


def test_the_cache_changes_that_are_offered():
    def offered(*edits):
        return {each.label: each.remedy.params for each in cache_edits(Variant(edits))}

    assert offered()["--ttl long"] == {"long": True}
    assert offered()["--ttl short"] == {"long": False}
    assert offered(edit("", "use-batch")) == offered(edit("", "place-markers")) == offered()
    assert offered().keys() - offered(edit("", "top-chunks")).keys() == {"append-only"}
    assert offered().keys() - offered(edit("", "set-lifetime")).keys() == {
        *["--ttl short", "--ttl long"]
    }
