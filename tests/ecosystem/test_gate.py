"""The path of docs/ci.md, through real processes."""

import json

import pytest
import yaml

GATE = (
    "ctxaudit scan calls.jsonl --baseline baseline.json"
    " --max-cost-increase 25 --cost-per run --fail-on-text removed"
)


def test_from_no_logs_to_a_gate_that_names_the_cause_and_the_price(project):
    recorded = project.run("ctxaudit record -- python bot.py")
    assert "recorded 6 calls" in recorded.stderr

    saved = project.run("ctxaudit scan calls.jsonl --output baseline.json --fail-on never")
    assert saved.returncode == 0 and "Nothing to fix." in saved.stdout

    # The GitLab example makes a fresh capture, and holds it to the baseline.
    job = yaml.safe_load((project.folder / "gitlab-ci.yml").read_text())["ctxaudit"]
    fresh = project.run("\n".join(job["script"]))
    assert fresh.returncode == 0 and "Cost is unchanged" in fresh.stdout
    for name in [*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]]:
        assert (project.folder / name).stat().st_size

    project.add_a_clock()
    assert project.run("ctxaudit record --overwrite -- python bot.py").returncode == 0
    failed = project.run(f"{GATE} --output report.json")
    report = json.loads((project.folder / "report.json").read_text())
    [finding] = report["findings"]

    assert failed.returncode == 1
    assert [gate["passed"] for gate in report["gates"]] == [False, False, True]
    assert "new error[dynamic-prefix]: A clock" in failed.stdout and "| Now: " in failed.stdout
    assert "Cost is up $" in failed.stdout and "saves $" in failed.stdout
    # Five calls would read 11 steps of 128 tokens, at $0.25 a million in place of $2.50.
    assert finding["saving_usd"] == pytest.approx(5 * 11 * 128 * 2.25e-6, rel=0.01)


def test_the_pytest_guard_passes_until_the_prompt_gets_a_clock(project):
    guard = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest"
    assert "1 passed" in project.run(guard).stdout

    project.add_a_clock()
    failed = project.run(guard)
    assert failed.returncode == 1 and "error[dynamic-prefix]" in failed.stdout
