"""What `--save` keeps, and what `scan`, `whatif` and `fix` make of it."""

import json
from pathlib import Path

import pytest

from tests.experiments.test_probes import finds_needles_up_to, forgets_the_middle
from tests.lockers import is_cut, lockers, reader

SAVE, READ = ("--save", "results.json"), ("--results", "results.json")
VERIFIED = "verified on 30 calls: 0.0 points (-11.6 to +11.6)"
DECLARED = "A dropped chunk may hold the answer"


@pytest.fixture
def whatif(cli, log):
    def run(records, value="top:3"):
        return " ".join(cli("whatif", log(records), "--chunks", value, *READ).out.split())

    return run


@pytest.fixture
def findings(cli, log):
    def run(records, rule, *flags):
        report = cli("scan", log(records), "--select", rule, "--format", "json", *flags).json
        return report["findings"]

    return run


def fixed_prompts(cli, *flags):
    assert cli("fix", "calls.jsonl", "-o", "fixed.jsonl", *flags).status == 0
    return Path("fixed.jsonl").read_text().splitlines()


def test_evidence_holds_only_for_its_prompt_model_and_change(arm, whatif):
    arm(lockers(30), *SAVE)
    assert VERIFIED in whatif(lockers(10, first=50))
    other = lockers(5, system="You sell tickets for a zoo. Be brief and kind.", first=50)
    other = [each | {"prompt_id": "zoo"} for each in other]
    for report in (
        whatif(lockers(10), "top:2"),
        whatif(lockers(10, model="gpt-4o-mini")),
        whatif(other),
        whatif(lockers(10) + other),
    ):
        assert DECLARED in report and "verified" not in report


def test_evidence_does_not_outlast_a_rewrite_of_a_named_prompt(arm, whatif):
    def named(records):
        return [each | {"prompt_id": "support"} for each in records]

    arm(named(lockers(30)), *SAVE)
    assert VERIFIED in whatif(named(lockers(10)))
    assert "verified" not in whatif(named(lockers(10, system="List all that each source says.")))


def test_evidence_from_a_stand_in_model_is_not_the_logs(arm, whatif):
    arm(lockers(30), *SAVE, "--endpoint-model", "gpt-4o-mini")
    assert "verified" not in whatif(lockers(10))


def test_fix_writes_a_change_only_while_its_latest_verdict_is_safe(arm, cli, whatif):
    arm(lockers(30), *SAVE)
    assert not any(map(is_cut, fixed_prompts(cli)))
    assert all(map(is_cut, fixed_prompts(cli, *READ)))
    arm(lockers(30, [4]), *SAVE)
    assert len(json.loads(Path("results.json").read_text())["verdicts"]) == 1
    assert not any(map(is_cut, fixed_prompts(cli, *READ)))
    assert "measured as harmful on 30 calls: -100.0 points" in whatif(lockers(10))


def test_a_findings_risk_quotes_the_verdict_on_its_remedy(arm, findings):
    Path("mine").mkdir()
    rule = {"version": 1, "id": "too-many", "category": "retrieval", "for": "prompt"}
    rule |= {"summary": "Many.", "when": {"warning": "calls.count > 1"}, "message": "Many."}
    rule |= {
        "why": "Cost.",
        "fix": "Fewer.",
        "remedy": {"change": "top-chunks", "with": {"count": "3"}},
    }
    Path("mine/too-many.yaml").write_text(json.dumps(rule))
    arm(lockers(30), *SAVE)
    Path("ctxaudit.yaml").write_text("version: 1\nrules: [mine]\nresults: results.json\n")
    assert findings(lockers(10), "too-many")[0]["risk"] == VERIFIED


@pytest.mark.parametrize(
    ("model", "calls", "said"),
    [
        (forgets_the_middle, 8, "100% at place 1, 0% at 3"),
        (reader, 3, "number 5"),
        (reader, 40, ""),
    ],
)
def test_buried_best_chunk_cites_the_curve_or_stays_quiet(send, findings, model, calls, said):
    records = lockers(calls, chunks=10)
    for record in records:
        record["retrieved"][4]["score"] = 5
    send("probe position", records, *SAVE, model=model)
    messages = [each["message"] for each in findings(records, "buried-best-chunk", *READ)]
    assert [said in message for message in messages] == [True] * bool(said)


def test_window_pressure_uses_the_effective_length(send, findings):
    flags = "--lengths", "200,1600", "--depths", "0,100", *SAVE
    send("probe needle", lockers(9), *flags, model=finds_needles_up_to(4000))
    long = lockers(3, chunks=20)
    assert findings(long, "window-pressure") == []
    assert "effective length of 200" in findings(long, "window-pressure", *READ)[0]["message"]
    assert findings(lockers(3, chunks=2), "window-pressure", *READ) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{}", "not a file of results"),
        ('{"format": "ctxaudit-results", "version": 2}', "later ctxaudit"),
        ('{"format": "ctxaudit-results", "version": 1, "verdicts": [{}]}', "verdicts.0.model"),
    ],
)
def test_a_bad_results_file_is_named(cli, log, text, said):
    Path("results.json").write_text(text)
    done = cli("scan", log(lockers(1)), *READ)
    assert done.status == 2
    assert said in done.err
