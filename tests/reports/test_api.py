import dataclasses
import json
import subprocess
import sys

import pytest

import ctxaudit
from tests.reports.logs import house_rule, support


def test_it_is_the_commands_report(cli, log):
    path = log(support(clock=True))
    scan = ctxaudit.scan(path, min_score=90)
    arguments = "scan", path, "--min-score", "90"
    assert (
        json.loads(json.dumps(dataclasses.asdict(scan))) == cli(*arguments, "--format", "json").json
    )
    assert str(scan) == cli(*arguments).out


def test_it_takes_records_or_one_request(cli):
    scan = ctxaudit.scan(iter(support(clock=True)), select="cache")
    assert isinstance(scan, ctxaudit.Scan)
    assert isinstance(scan.findings[0], ctxaudit.Finding)
    assert (scan.passed, scan.findings[0].rule) == (False, "dynamic-prefix")
    assert ctxaudit.scan(support()[0]["request"]).passed
    with pytest.raises(dataclasses.FrozenInstanceError):
        scan.score = 100


def test_paths_may_be_strings(cli, log, tmp_path):
    house_rule(tmp_path / "mine", "error")
    cli("scan", log(support()), "--rules", "mine", "-o", "baseline.json")
    assert not ctxaudit.scan("calls.jsonl", rules=["mine"]).passed
    assert ctxaudit.scan(["calls.jsonl"], rules=["mine"], baseline="baseline.json").passed


def test_mistakes_raise(cli):
    with pytest.raises(ctxaudit.UsageError, match="no call could be read"):
        ctxaudit.scan([])
    with pytest.raises(ctxaudit.UsageError, match="fail_on"):
        ctxaudit.scan(support(), fail_on="warn")
    with pytest.raises(TypeError, match="Did you mean 'min_score'"):
        ctxaudit.scan(support(), minscore=1)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, ctxaudit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rich", "jinja2", "pydantic", "ctxaudit.audit"} & set(loaded)
