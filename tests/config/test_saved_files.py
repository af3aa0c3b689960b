"""Configuration as people save it, through the command line."""

from pathlib import Path

import pytest

from tests.readers.samples import record


@pytest.fixture
def scan(cli, log):
    return lambda *more: cli("scan", log([record(0)]), *more)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("flags", [(), ("--config", "pyproject.toml")])
def test_pyproject_in_any_encoding(scan, encoding, flags):
    text = "# café\n[tool.ctxaudit]\nmax_cost_per_call = 0\n"
    Path("pyproject.toml").write_text(text, encoding, newline="\r\n")
    assert scan(*flags).status == 1


def test_a_legacy_encoding_is_named_with_its_line(scan):
    Path("ctxaudit.yaml").write_text("version: 1\n# café\nstrict: true\n", "cp1252")
    run = scan()
    assert (run.status, "ctxaudit.yaml:2: not plain UTF-8" in run.err) == (2, True)


@pytest.mark.parametrize("key", ["tokenizer", "input_format"])
def test_an_unknown_name_is_blamed_on_its_line_unless_a_flag_gave_it(scan, key):
    Path("ctxaudit.yaml").write_text(f"version: 1\n{key}: foo\n")
    assert "ctxaudit.yaml:2: " in scan().err
    assert "ctxaudit.yaml" not in scan(f"--{key.replace('_', '-')}", "bar").err


@pytest.mark.parametrize(("limit", "status"), [("5e-3", 0), ("1e-9", 1), ("1.5E3", 0)])
def test_a_number_may_have_an_exponent_and_a_prompt_id_stays_text(scan, limit, status):
    hidden = "suppressions: [{prompt: 1234e567, reason: Known.}]"
    Path("ctxaudit.yaml").write_text(f"max_cost_per_call: {limit}\n{hidden}\n")
    assert scan().status == status
