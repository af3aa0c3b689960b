import os
import pty
import subprocess
import sys

import pytest

from ctxaudit.reports import progress
from tests.reports.logs import house_rule, support
from tests.traffic import Writer


def words(run):
    return " ".join(run.out.split())


def test_a_healthy_log_takes_a_few_lines(cli, log):
    run = cli("scan", log(support()).name)
    assert (run.status, run.err) == (0, "")
    assert "100/100" in run.out
    assert "retrieval n/a" in run.out
    assert "tokens are estimated" in run.out
    assert run.out.splitlines()[-1].startswith("Nothing to fix. Unchecked: retrieval")
    assert len(run.out.splitlines()) <= 7
    assert "need retrieved text" in words(cli("scan", "calls.jsonl", "--verbose"))


def test_a_placeholder_for_the_output_is_not_taken_for_the_bill(cli, log):
    records = support()
    for record in records:
        record["response"]["content"][0]["text"] = Writer(1).prose(200)
        record["response"]["usage"] = {"input_tokens": 2100, "output_tokens": 1}
    assert "believes its own count of" in words(cli("scan", log(records)))
    assert "far less than the reply: the cost is a floor" in words(cli("scan", log(records[:2])))
    for record in records:
        found = {"type": "web_search_tool_result", "content": record["response"]["content"]}
        record["response"]["content"] = [found]
    said = cli("scan", log(records)).out
    assert "floor" not in said
    assert "impossible-usage" not in said


def test_a_finding_reads_like_a_compilers(cli, log):
    run = cli("scan", log(support(clock=True)).name, "--calls-per-day", "1000")
    lines = run.out.splitlines()
    places = [number for number, line in enumerate(lines) if line.startswith("  --> calls.jsonl:")]
    versions = set()
    for number in places:
        quoted, marks = lines[number + 1 : number + 3]
        versions.add(quoted[marks.index("^") : marks.rindex("^") + 1])
    assert len(versions) == 2
    assert all(version.startswith("2026-03-02T") for version in versions)
    for said in (
        "error[dynamic-prefix]",
        "a month",
        "free of risk",
        "high confidence",
        "Spend about",
    ):
        assert said in words(run)
    assert "Do first   dynamic-prefix" in run.out
    assert max(map(len, lines)) <= 80
    assert len(lines) < 50
    assert "\x1b" not in run.out


def test_a_lone_payload_shows_what_repeats_would_save(cli, log):
    path = log([support(1, clock=True)[0]["request"]])
    report = cli("scan", path, "--format", "json").json
    assert report["projection"]["saving_usd"] > report["projection"]["cost_usd"] / 2
    assert "per 1,000 calls like this" in words(cli("scan", path))


def test_one_rule_in_many_prompts_is_one_entry(cli, log):
    records = [
        record | {"prompt_id": f"bot-{seed}"}
        for seed in range(3)
        for record in support(clock=True, seed=seed, policy=Writer(seed).prose(2000))
    ]
    run = cli("scan", log(records))
    assert run.out.count("[dynamic-prefix]") == 1
    assert "in 3 prompts" in words(run)
    assert cli("scan", log(records), "--verbose").out.count("[dynamic-prefix]") == 3


def test_advice_takes_one_line(cli, log, tmp_path):
    arguments = "scan", log(support()), *house_rule(tmp_path / "rules", "info")
    assert "info[house-rule]: It breaks" in cli(*arguments).out
    assert "Keep to it" not in cli(*arguments).out
    assert "Keep to it" in cli(*arguments, "--verbose").out


@pytest.mark.parametrize(
    ("change", "words"),
    [("reorder-chunks", "saves no money"), ("hoist-fixed-text", "saves an unknown amount")],
)
def test_no_saving_differs_from_one_that_no_edit_shows(cli, log, tmp_path, change, words):
    flags = house_rule(tmp_path / "rules")
    with (tmp_path / "rules/house-rule.yaml").open("a") as rule:
        rule.write(f"remedy: {{change: {change}}}\n")
    assert words in cli("scan", log(support()), *flags).out


def test_nothing_is_left_out_in_silence(cli, log, tmp_path):
    path = log([*support(clock=True), *support(2, model="acme-9", seed=2)])
    path.write_text(path.read_text() + "{broken\n" * 3)
    (tmp_path / "ctxaudit.yaml").write_text(
        "suppressions:\n- {rule: dynamic-prefix, reason: known}\n- {prompt: old, reason: moved}\n"
    )
    said = words(cli("scan", path.name))
    for part in "3 skipped", "calls.jsonl:11 and 2 more", "plus 2 unpriced calls", '"acme-9":':
        assert part in said
    assert "1 finding suppressed" in said
    assert "hides nothing (prompt: old" in said


def test_an_unknown_spend_is_not_zero(cli, log):
    run = cli("scan", log(support(model="acme-9")))
    assert "Spend      unknown" in run.out
    assert "$" not in run.out


def test_it_says_how_far_the_count_and_the_cache_were_from_the_log(cli, log):
    records = support()
    for record in records:
        usage = {"input_tokens": 40, "cache_read_input_tokens": 2200, "output_tokens": 40}
        record["response"]["usage"] = usage
    said = words(cli("scan", log(records)))
    assert "% off the log" in said
    assert "98% logged" in said


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colour_unless_it_is_refused(cli, log, monkeypatch, tmp_path, no_colour):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_colour)
    run = cli("scan", log(support()), "-o", "report.txt")
    assert ("\x1b[" in run.out) == (not no_colour)
    assert b"\x1b" not in (tmp_path / "report.txt").read_bytes()


def test_a_long_run_draws_a_bar_on_a_terminal(monkeypatch):
    reader, writer = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "PATIENCE", 0)
    with os.fdopen(writer, "w") as terminal, os.fdopen(reader, "rb", 0) as screen:
        monkeypatch.setattr(sys, "stderr", terminal)
        with progress.progress() as advance:
            advance(1, 2)
            drawn = b""
            while b"50%" not in drawn:
                drawn += screen.read(4096)
        assert b"Reading" in drawn


def test_a_closed_pipe_keeps_the_status_and_prints_no_traceback(log, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ctxaudit", "scan", log(support())]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
