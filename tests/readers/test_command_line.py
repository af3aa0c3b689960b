"""Reading, as the command line shows it."""

import io

from tests.readers.samples import conversation, jsonl, record


def test_what_is_skipped_is_reported_and_strict_makes_it_an_error(cli, tmp_path):
    (tmp_path / "calls.log").write_text("Starting\n" + jsonl([record(0)]), encoding="utf-8")
    run = cli("scan", "calls.log", "--format", "json")
    assert run.json["totals"]["calls"] == 1
    assert run.json["skipped"] == [{"file": "calls.log", "line": 1, "reason": "not JSON"}]
    strict = cli("scan", "calls.log", "--strict")
    assert strict.status != 0
    assert "calls.log:1" in strict.out + strict.err


def test_a_missing_file_is_bad_usage(cli):
    run = cli("scan", "missing.jsonl")
    assert (run.status, run.out) == (2, "")
    assert "missing.jsonl: no such file" in run.err


def test_standard_input(cli, monkeypatch):
    data = jsonl([record(0), record(1)]).encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert cli("scan", "-", "--format", "json").json["totals"]["calls"] == 2


def test_the_report_is_the_same_from_any_number_of_processes(cli, log):
    path = log([*conversation("a", 40), *conversation("b", 40)])
    alone, shared = (cli("scan", path, "--format", "json", "--jobs", jobs) for jobs in "12")
    assert alone.json["totals"]["sessions"] == 2
    assert shared.out == alone.out
