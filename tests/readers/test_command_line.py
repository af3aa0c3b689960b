"""Reading, as the command line shows it."""

import bz2
import io
import lzma
import os
from pathlib import Path

import pytest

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


def test_a_folder_names_the_logs_that_it_leaves_and_nothing_else(cli, log):
    Path("logs").mkdir()
    Path("logs/a.jsonl.bz2").write_bytes(bz2.compress(jsonl([record(0)]).encode()))
    Path("logs/b.jsonl.xz").write_bytes(lzma.compress(jsonl([record(1)]).encode()))
    for name in "README", "notes.txt", "app.py":
        Path("logs", name).write_text("A call looks like this:\n" + jsonl([record(2)]), "utf-8")
    assert cli("scan", "logs", "--strict", "--format", "json").json["totals"]["calls"] == 2

    left = [log([record(3)], f"logs/{name}") for name in ("c.jsonl.zip", "d.txt", "part-00000")]
    Path("logs/gone.jsonl").symlink_to("nowhere")
    skipped = cli("scan", "logs", "--format", "json").json["skipped"]
    assert {Path(each["file"]).name for each in skipped} == {"gone.jsonl", *(p.name for p in left)}
    assert cli("scan", "logs", "--strict").status == 2
    named = cli("scan", "logs", "logs/d.txt", "--format", "json").json
    assert (named["totals"]["calls"], len(named["skipped"])) == (3, 3)


def test_a_linked_folder_is_read_once_and_a_link_upwards_is_not_followed(cli, log):
    for number, folder in enumerate(["logs", "elsewhere", "."]):
        Path(folder).mkdir(exist_ok=True)
        log([record(number)], f"{folder}/calls.jsonl")
    for name, target in {"a": "../elsewhere", "b": "../elsewhere", "c": ".", "d": ".."}.items():
        Path("logs", name).symlink_to(target)
    assert cli("scan", "logs", "--strict", "--format", "json").json["totals"]["calls"] == 2


def test_a_folder_that_cannot_be_listed_is_named(cli, log, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions would not stop the root user
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    Path("logs/locked").mkdir(parents=True)
    log([record(0)], "logs/calls.jsonl")
    monkeypatch.setattr(os, "scandir", scandir)
    [skipped] = cli("scan", "logs", "--format", "json").json["skipped"]
    assert Path(skipped["file"]).name == "locked"


PROMPT = '{"messages": [{"role": "user", "content": "Hi"}]}\n' + "Answer with care.\n" * 200


@pytest.mark.parametrize("name", ["prompt.md", "prompt.txt"])
@pytest.mark.parametrize("jobs", "12")
def test_a_prompt_may_quote_a_request(cli, name, jobs):
    Path(name).write_text(PROMPT)
    flags = name, "--model", "gpt-4o", "--format", "json"
    assert cli("scan", *flags, "-j", jobs).out == cli("scan", *flags, "--input-format", "text").out


@pytest.mark.parametrize(("calls", "noise"), [(2, 5), (11, 2000)])
def test_a_log_in_a_text_file_stays_a_log(cli, calls, noise):
    Path("out.txt").write_text("Waiting\n" * noise + jsonl(map(record, range(calls))), "utf-8")
    report = cli("scan", "out.txt", "--model", "gpt-4o", "--format", "json").json
    assert report["totals"]["calls"] == calls
    assert "--input-format text" in report["skipped"][0]["reason"]


@pytest.mark.parametrize("jobs", "12")
def test_a_mapped_path_that_no_entry_has_is_named(cli, log, jobs):
    entries = [
        {"ask": f"Order {n}?", "llm": {"rules": "Be brief."}, "err": None} for n in range(50)
    ]
    entries[-1]["chat"] = "only here"
    fields = "messages: ask", "system: llm.rulez", "status: err.code", "session_id: chat"
    Path("ctxaudit.yaml").write_text("\n  ".join(["model: gpt-4o\nfields:", *fields]))
    reason = "fields.system: no entry has 'llm.rulez'. Did you mean 'llm.rules'?"
    report = cli("scan", log(entries), "--format", "json", "--jobs", jobs).json
    assert report["skipped"] == [{"file": "ctxaudit.yaml", "line": 4, "reason": reason}]
    assert cli("scan", log([record(0)]), "--strict").status == 0


def test_its_own_files_in_a_folder_are_not_logs(cli, log, tmp_path):
    log([{"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]}])
    log([{"format": "ctxaudit-results", "version": 1}], "results.json")
    log([{"format": "ctxaudit-replies", "version": 1}, {"key": "a", "body": "{}"}], "replies.jsonl")
    for _ in range(2):
        assert cli("scan", ".", "--strict", "-o", "base.json").status == 0
    named = cli("scan", "calls.jsonl", "base.json", "results.json", "--format", "json").json
    assert ["written by ctxaudit" in each["reason"] for each in named["skipped"]] == [True, True]


def test_a_log_that_names_no_model_is_told_of_the_flag(cli, log):
    run = cli("scan", log([{"messages": [{"role": "user", "content": "Hello"}]}]))
    assert "The log names no model for 1 call: pass --model." in run.out
    assert "ctxaudit.yaml" not in run.out
