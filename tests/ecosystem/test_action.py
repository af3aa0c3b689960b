"""Runs the scripts of action.yml as a runner would."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_, INSTALL, SCAN = ACTION["runs"]["steps"]
HEALTHY = {"model": "gpt-4o", "max_tokens": 100, "messages": [{"role": "user", "content": "Hi"}]}
TOO_LONG = HEALTHY | {"model": "gpt-4", "max_tokens": 8192}


@pytest.fixture
def run_step(project, tmp_path):
    (tmp_path / "summary").touch()
    runner = {
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }

    def run(step, context):
        defaults = {f"inputs.{k}": it.get("default", "") for k, it in ACTION["inputs"].items()}
        values = defaults | context
        variables = {name: values[it.strip("${} ")] for name, it in step["env"].items()}
        return project.run(step["run"], **runner, **variables)

    return run


@pytest.fixture
def scan(run_step, tmp_path):
    (tmp_path / "ctxaudit").symlink_to(sys.prefix)  # in place of the installation
    return lambda inputs: run_step(SCAN, {f"inputs.{k}": it for k, it in inputs.items()})


def test_inputs_reach_the_script_only_through_its_environment():
    assert "${{" not in INSTALL["run"] + SCAN["run"]
    assert {it.strip("${} ") for it in SCAN["env"].values()} == {
        f"inputs.{name}" for name in ACTION["inputs"]
    }


def test_the_example_workflow_gives_only_inputs_that_exist():
    workflow = yaml.safe_load((ROOT / "examples/ci/github-workflow.yml").read_text())
    [step] = [it for it in workflow["jobs"]["ctxaudit"]["steps"] if "OWNER" in it.get("uses", "")]
    assert step["with"].keys() <= ACTION["inputs"].keys()


def test_it_installs_its_own_checkout(run_step, tmp_path):
    python = tmp_path / "python"  # makes an environment whose pip only repeats its arguments
    python.write_text(f'#!/bin/sh\nmkdir -p "$3/bin" && ln -s {shutil.which("echo")} "$3/bin/pip"')
    python.chmod(0o755)
    run = run_step(INSTALL, {"steps.python.outputs.python-path": str(python)})
    assert run.stdout == f"install --quiet {ROOT}\n"


def test_a_healthy_capture_passes_with_no_inputs(scan, log, tmp_path):
    log([HEALTHY], "ci/calls.jsonl")
    assert scan({}).returncode == 0
    assert "100/100" in (tmp_path / "summary").read_text()


def test_a_failed_gate_still_leaves_the_summary_and_the_sarif(scan, cli, log, tmp_path):
    odd_name = "-a $(touch ran) b.jsonl"
    cli("scan", log([HEALTHY], "ci/first.jsonl"), "--output", "ci/old report.json")
    log([TOO_LONG], f"ci/{odd_name}")
    (tmp_path / "ci/own.yaml").write_text("min_score: 99\n")

    run = scan(
        {
            "paths": f"first.jsonl\n\n  {odd_name}\n",
            "baseline": "old report.json",
            "max-cost-increase": "0",
            "fail-on": "warning",
            "config": "own.yaml",
            "sarif": "code scanning",
        }
    )

    assert run.returncode == 1 and "2 files" in run.stdout
    assert not (tmp_path / "ci/ran").exists()
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*\n::\1::\n", run.stdout, re.S)
    summary = (tmp_path / "summary").read_text()
    for gate in ("--fail-on warning", "--min-score 99", "--max-cost-increase 0"):
        assert gate in summary
    [found] = json.loads((tmp_path / "ci/code scanning").read_text())["runs"]
    assert "context-overflow" in {result["ruleId"] for result in found["results"]}


def test_it_reviews_the_repository_when_told_to(scan, tmp_path):
    (tmp_path / "ci/size.py").write_text("tokens = len(text) // 4")
    assert scan({"command": "review", "fail-on": "warning", "model": "gpt-4o"}).returncode == 1
    assert "size.py:1" in (tmp_path / "summary").read_text()
    assert scan({"command": "fix"}).returncode == 2
