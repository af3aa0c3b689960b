"""A risk that has been measured, in place of the declared one."""

from dataclasses import replace
from datetime import date

from ctxaudit.analysis.measured.file import SavedChange, SavedResults, SavedVerdict
from ctxaudit.changes import CHANGES, Remedy
from ctxaudit.config import Settings
from ctxaudit.engine import Edit, Pricer, Variant, evaluate
from ctxaudit.engine.verified import graver, measured_risk, remedies_of, saved_changes
from tests.paper import PaperCatalog, call, log_of, swapping

WINDOW = Remedy(CHANGES["history-window"], {"turns": 3})
LIFETIME = Remedy(CHANGES["set-lifetime"], {"long": True})
BATCH = Remedy(CHANGES["use-batch"])
FIGURES = "on 1,200 calls: 0.0 points (-2.5 to +0.1)"


def verdict(word, *remedies, grader="exact"):
    return SavedVerdict(
        model="plain",
        date=date(2026, 1, 1),
        prompt="p",
        sketch=(),
        calls=1200,
        mean=0.0004,
        low=-0.025,
        high=0.001,
        margin=0.03,
        grader=grader,
        changes=saved_changes(remedies),
        verdict=word,
    )


def test_each_verdict_has_its_words():
    def risk(word, declared="Lossy.", **options):
        return measured_risk(WINDOW, declared, [verdict(word, WINDOW, **options)])

    assert risk("safe") == f"verified {FIGURES}"
    assert risk("harmful") == risk("harmful", None) == f"measured as harmful {FIGURES}"
    assert risk("inconclusive") == f"Lossy. Inconclusive {FIGURES}."
    assert risk("inconclusive", risk("inconclusive")) == risk("inconclusive")
    assert risk("safe", grader="json") == f"verified {FIGURES}, for valid JSON only"
    assert risk("safe", None) is None


def test_a_verdict_on_several_changes_counts_for_one_only_if_it_is_safe():
    together = verdict("safe", WINDOW, LIFETIME, Remedy(CHANGES["pin-host"]))
    assert "calls, with pin-host, set-lifetime: 0.0" in measured_risk(WINDOW, "Lossy.", [together])
    assert "harmful" in measured_risk(WINDOW, "Lossy.", [together, verdict("harmful", WINDOW)])
    others = [verdict("harmful", WINDOW, LIFETIME), verdict("safe", LIFETIME)]
    assert measured_risk(WINDOW, "Lossy.", others) == "Lossy."
    assert measured_risk(BATCH, "Slow.", others) == "Slow."


def test_saved_changes_are_whole_and_in_one_order():
    saved = verdict("safe", LIFETIME, BATCH, WINDOW)
    whole = replace(LIFETIME, params={"long": True, "messages": True})
    assert remedies_of(saved) == [WINDOW, whole]
    for name in "history-window", "of-a-later-release":
        later = SavedChange(change=name, params={"new": 1})
        assert remedies_of(saved.model_copy(update={"changes": (*saved.changes, later)})) == []


def test_the_graver_of_two_risks():
    rising = None, "verified on 9 calls", "Lossy.", "measured as harmful on 9 calls"
    for place, risk in enumerate(rising):
        assert all(graver(risk, less) == graver(less, risk) == risk for less in rising[:place])


def test_an_edit_takes_its_risk_from_the_saved_results(tmp_path):
    trim, path = swapping(500, 300, risk="Lossy."), tmp_path / "results.json"
    vars(trim.change)["params"] = {}
    path.write_text(SavedResults(verdicts=[verdict("safe", trim)]).model_dump_json())
    log = log_of(call("plain", 500), catalog=PaperCatalog(Settings(results=path)))
    made = Edit("label", trim)
    assert evaluate(log, Variant((made,))).effects[made].risk == f"verified {FIGURES}"
    assert Pricer(log.trace.calls, log).risk(trim) == f"verified {FIGURES}"
