import json
import runpy
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[1] / "examples/demo"
MAKE = runpy.run_path(str(DEMO / "make.py"))


@pytest.mark.parametrize("name", MAKE["LOGS"])
def test_the_committed_log_is_what_the_script_makes(name):
    committed = MAKE["zstd"].decompress((DEMO / "logs" / name).read_bytes())
    is_current = committed == MAKE["jsonl"](MAKE["LOGS"][name]())
    assert is_current, "run python examples/demo/make.py"


def test_the_demo_finds_its_faults_whatever_the_local_configuration(cli, tmp_path):
    (tmp_path / "ctxaudit.yaml").write_text("ignore: [cache]\n")
    run = cli("demo", "--output", "report.json")
    report = json.loads((tmp_path / "report.json").read_text())

    assert run.status == 0
    assert {
        (finding["rule"], finding["locations"][0]["file"])
        for finding in report["findings"]
        if finding["severity"] != "info"
    } == {
        ("dynamic-prefix", "support.jsonl.zst"),
        ("buried-best-chunk", "support.jsonl.zst"),
        ("oversized-tool-result", "agent.jsonl.zst"),
        ("unconditional-tools", "agent.jsonl.zst"),
    }
    assert not report["skipped"] and not report["unpriced"]
    assert "a month" in run.out and len(run.out.splitlines()) <= 80
    assert str(DEMO) not in run.out
    assert str(DEMO / "logs") in run.err and "ctxaudit scan" in run.err


def test_an_unknown_format_is_refused(cli):
    run = cli("demo", "--format", "jsno")
    assert run.status == 2 and "json" in run.err
