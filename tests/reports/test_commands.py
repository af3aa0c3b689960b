"""What holds for every command."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.reports.logs import support

KEY = "sk-ant-api03-AbCdEfGh1234567890abcdefgh"
READERS = ["scan a.jsonl", "count a.jsonl", "inspect a.jsonl", "whatif a.jsonl --ttl 1h"]
READERS += ["fix a.jsonl", "diff a.jsonl a.jsonl"]


@pytest.fixture
def damaged(log):
    path = log([*support(3), *support(1, model=f"acme\x1b[31m {KEY}", seed=2)], "a.jsonl")
    path.write_text(path.read_text() + "{broken\n" * 7)


@pytest.mark.parametrize("command", READERS)
def test_skipped_input_is_told_alike(cli, damaged, command):
    text, data = cli(*command.split()), cli(*command.split(), "--format", "json")
    assert "a.jsonl:5 and 6 more: not JSON" in text.out
    assert (data.json["schema_version"], len(data.json["skipped"])) == (1, 7)
    assert cli(*command.split(), "--strict").status == 2
    assert KEY not in text.out + data.out and "\x1b" not in text.out


@pytest.mark.parametrize(
    "arguments",
    [
        ["scan", ""],
        ["scan", "a.jsonl", "--max-cost-per-call", "inf"],
        ["scan", "a.jsonl", "--calls-per-day", "0"],
        ["scan", "a.jsonl", "--output", "json:-"],
        ["whatif", "a.jsonl", "--model", ""],
    ],
)
def test_a_value_that_makes_no_sense_is_refused(cli, damaged, arguments):
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")


def test_a_binary_file_is_one_complaint(cli, tmp_path):
    (tmp_path / "a.json").write_bytes(b'{"\x01\n' + b"\xfe\x07\n" * 40)
    assert cli("scan", "a.json").err.count("a.json") == 1


@pytest.mark.parametrize("command", ["count a.jsonl", "rules list"])
def test_a_closed_pipe_is_no_error(damaged, tmp_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ctxaudit", *command.split()]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_scan_imports_only_what_it_uses(damaged, tmp_path):
    script = (
        "import atexit, json, sys; from ctxaudit.commands import main\n"
        "atexit.register(lambda: json.dump(list(sys.modules), sys.stderr)); main()"
    )
    command = [sys.executable, "-c", script, "scan", "a.jsonl", "--format", "json"]
    imported = json.loads(subprocess.run(command, capture_output=True, cwd=tmp_path).stderr)
    assert "ctxaudit.results.describe" in imported
    unused = {"rich.console", "ctxaudit.scoring.baseline", "ctxaudit.reports.markdown"}
    assert unused.isdisjoint(imported)


def test_nothing_says_to_install_by_name():
    """On PyPI, the name is an unrelated package's."""
    root = Path(__file__).parents[2]
    files = [root / "README.md", *root.glob("docs/*.md"), *root.glob("ctxaudit/**/*.py")]
    by_name = re.compile(r"ctxaudit\[[\w,]+\](?! ?@)|install ['\"]?ctxaudit\b(?![\[ ]\S* ?@)(?! )")
    assert [file.name for file in files if by_name.search(file.read_text())] == []
