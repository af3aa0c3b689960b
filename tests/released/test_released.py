"""What release 1 (commit 90708a4) offered, and the files that were stored with it, still work.

The files in `1` were made or checked by that release. Never edit them: add a folder instead.
"""

import json
from pathlib import Path

import pytest

import ctxaudit
from tests.released.surface import STORED, surface


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.chdir(STORED)
    return lambda *arguments: cli(*arguments, "--format", "json")


def test_no_flag_key_rule_or_measure_is_lost(cli, run):
    now = surface(lambda *arguments: cli(*arguments).out, Path(__file__).parents[2])
    assert sorted(set((STORED / "surface.txt").read_text().splitlines()) - now) == []


def test_the_rule_and_the_configuration_have_their_effect(run):
    scan = run("scan", "log.jsonl").json
    found = {finding["rule"]: finding for finding in scan["findings"]}
    assert found["long-system"]["message"] == "6 calls to claude-sonnet-4-5 went over 1,200 tokens."
    assert found["dynamic-prefix"]["severity"] == "warning"
    assert found["dynamic-prefix"]["locations"][0]["excerpt"] is None
    assert (scan["projection"]["calls"], scan["price_date"]) == (60_000, "2026-03-02")
    assert [gate["limit"] for gate in scan["gates"]] == ["error", 10, 0.5]
    assert scan["categories"]["tools"] is None
    assert scan["stale_suppressions"][0]["rule"] == "context-overflow"
    assert run("inspect", "log.jsonl:3").json["window"]["size"] == 100_000


def test_the_baseline_still_knows_its_findings_and_prompts(run):
    stored = json.loads((STORED / "baseline.json").read_text())
    scan = run("scan", "log.jsonl", "--baseline", "baseline.json", "--fail-on", "warning")
    known = {(f["rule"], f["fingerprint"]) for f in scan.json["findings"] if f["status"] == "known"}
    raised = {(f["rule"], f["fingerprint"]) for f in stored["findings"] if f["severity"] != "info"}
    assert len(raised) == 2 and raised <= known
    assert scan.status == 0 and abs(scan.json["comparison"]["cost_change_percent"]) < 1


def test_the_scenario_is_planned_as_it_was(run):
    totals = run("plan", "scenario.yaml").json["before"]
    assert (totals["calls"], totals["output_tokens"]) == (8, 2000)
    assert totals["input_tokens"] == 40_280


def test_the_recording_is_read_whole(run):
    scan = run("scan", "recording.jsonl", "--strict").json
    assert (scan["totals"]["calls"], scan["totals"]["input_tokens"]) == (2, 56)


def test_the_python_api(run):
    scan = ctxaudit.scan("log.jsonl", select="cache", fail_on="warning")
    assert isinstance(scan, ctxaudit.Scan) and isinstance(scan.findings[0], ctxaudit.Finding)
    assert not scan.passed and "dynamic-prefix" in str(scan)
    with pytest.raises(ctxaudit.UsageError):
        ctxaudit.scan("absent.jsonl")
    with pytest.raises(AttributeError):
        scan.score = 100
