"""Usage that would lose a file or mislead."""

import subprocess
import sys
from pathlib import Path

import pytest

import ctxaudit
from tests.reports.logs import house_rule, support


@pytest.mark.parametrize(
    ("command", "output"), [("scan", "json:calls.jsonl"), ("fix", "calls.jsonl")]
)
def test_standard_input_is_not_written_over(cli, log, monkeypatch, command, output):
    with log(support()).open() as redirected:
        monkeypatch.setattr("sys.stdin", redirected)
        assert "is an input" in cli(command, "-", "--output", output).err


@pytest.mark.parametrize("file", ["ctxaudit.yaml", "mine/house-rule.yaml"])
def test_configuration_and_rules_are_not_written_over(cli, log, file):
    Path("ctxaudit.yaml").write_text("")
    run = cli("scan", log(support()), *house_rule(Path("mine")), "--output", f"text:{file}")
    assert "is an input" in run.err


@pytest.mark.parametrize("name", ["-", "out.jsonl.gz"])
def test_a_name_that_promises_no_plain_file_is_refused(cli, log, name):
    assert cli("fix", log(support()), "--output", name).status == 2
    assert cli("record", "--output", name, "--", "true").status == 2
    assert not Path(name).exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_no_traceback(log):
    command = [sys.executable, "-u", "-m", "ctxaudit", "scan", log(support())]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)


def test_a_run_needs_a_rule(cli, log):
    run = cli("scan", log(support()), "--select", "cache", "--ignore", "cache")
    assert (run.status, "no rule is left" in run.err) == (2, True)


def test_a_finding_is_not_gone_when_its_rule_did_not_run(cli, log):
    path = log(support(clock=True))
    cli("scan", path, "--output", "old.json")
    diff = cli("diff", "old.json", path, "--select", "tools", "--format", "json").json
    assert (diff["findings"], "Only one side ran" in diff["notes"][0]) == ([], True)


@pytest.mark.parametrize(
    ("name", "value"), [("calls_per_day", -1), ("min_score", 101), ("min_score", "9"), ("jobs", 0)]
)
def test_the_api_checks_its_settings(name, value):
    with pytest.raises(ctxaudit.UsageError, match=name):
        ctxaudit.scan(support(), **{name: value})
