import json
import pickle
import re
from dataclasses import fields
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from ctxaudit.config import Settings, load
from ctxaudit.config.loading import SCHEMA
from ctxaudit.errors import UsageError

KEYS = list(json.loads(SCHEMA.read_text())["properties"])
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="ctxaudit.yaml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write


def test_no_file_and_an_empty_file_give_the_defaults(write):
    assert load() == Settings()
    write("# nothing yet\n")
    assert load() == Settings()


def test_the_schema_is_valid_and_covers_the_settings():
    Draft202012Validator.check_schema(json.loads(SCHEMA.read_text()))
    internal = {"places", "is_trusted", "source"}
    flags_only = {"since", "until", "where", "timezone"}
    assert set(KEYS) - {"version"} == {f.name for f in fields(Settings)} - internal - flags_only


def test_the_nearest_file_wins(write, monkeypatch):
    write("jobs: 1")
    write("[tool.ctxaudit]\njobs = 2\nprice_date = 2026-01-02", "app/pyproject.toml")
    write("[project]\nname = 'other'", "app/lib/pyproject.toml")
    monkeypatch.chdir("app/lib")
    assert load() == Settings(jobs=2, price_date=date(2026, 1, 2))
    write("jobs: 3", "app/ctxaudit.yaml")
    assert load() == Settings(jobs=3)
    assert load(Path("../pyproject.toml")).jobs == 2


def test_paths_are_relative_to_the_file(write, tmp_path, monkeypatch):
    write(
        "rules: [checks]\nbaseline: base.json\nmodels: {ours: {tokenizer: 'hf:./vocab'}}\n"
        "suppressions: [{path: logs/old, reason: x}, {path: 'logs/*.gz', reason: x}]"
    )
    write("", "app/main.py")
    monkeypatch.chdir("app")
    found = load()
    assert [path.resolve() for path in found.rules] == [tmp_path / "checks"]
    assert found.baseline.resolve() == tmp_path / "base.json"
    assert found.models["ours"]["tokenizer"] == f"hf:{tmp_path / 'vocab'}"
    folder, glob = found.suppressions
    assert folder.covers("../logs/old/a.jsonl")
    assert not folder.covers("../logs/older/a.jsonl")
    assert glob.covers(str(tmp_path / "logs/a.gz"))
    assert not glob.covers("logs/a.gz")


def test_flags_go_on_top(write):
    write("select: [cache]\nignore: [a, b]\nmin_score: 80\nstrict: true\nmodel: gpt-4o\nrules: [x]")
    found = load(
        select=["a"], ignore=["c"], min_score=0, strict=None, model="", rules=[], excerpts=False
    )
    assert (found.select, found.ignore, found.rules) == (("a",), ("b", "c"), (Path("x"),))
    assert (found.min_score, found.strict, found.model, found.excerpts) == (
        0,
        True,
        "gpt-4o",
        False,
    )


def test_a_setting_is_blamed_by_line_unless_a_flag_gave_it(write):
    write("select: [a]\nignore:\n  - b\n  - c\nparams:\n  d:\n    limit: 3\n")
    found = pickle.loads(pickle.dumps(load(select=["a"], ignore=["e"])))
    assert str(found.error(("ignore", "c"), "wrong")) == "ctxaudit.yaml:4: wrong"
    assert str(found.error(("params", "d", "limit"), "wrong")) == "ctxaudit.yaml:7: wrong"
    assert str(found.error(("ignore", "e"), "wrong")) == "wrong"
    assert str(found.error(("select", "a"), "wrong")) == "wrong"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jobs: 1\nignor: [a]", "2: unknown key 'ignor'. Did you mean 'ignore'?"),
        ("fail_on: warn", "1: fail_on: unknown name 'warn'. Did you mean 'warning'?"),
        ("severities:\n  a: off", "2: severities.a: unknown name False. Choose from: error,"),
        ("ignore: a", "1: ignore: expected a list, not 'a'."),
        ("calls_per_day: .nan", "1: calls_per_day: expected a number, not nan."),
        ("min_score: 101", "1: min_score: 101 is greater than the maximum of 100."),
        ("price_date: 2026-02-30", "1: price_date: '2026-02-30' is not valid."),
        ("fields:\n  timestmp: at", "2: fields: unknown key 'timestmp'. Did you mean 'timestamp'?"),
        (
            "models:\n  a:\n    prices: {input: 1}",
            "3: models.a.prices: the key 'output' is missing",
        ),
        ("suppressions:\n  - rule: a", "2: suppressions[0]: the key 'reason' is missing."),
        ("suppressions:\n  - rule: a\n    reason: ' '", "3: suppressions[0].reason: ' ' is not"),
        ("suppressions:\n  - reason: a", "2: a suppression needs a 'rule', a 'prompt' or a 'path'"),
        (
            "new_key: 1\nversion: 2",
            "2: this file is of version 2, and this ctxaudit reads version 1",
        ),
        ("- a", "1: expected a mapping, not ['a']."),
    ],
)
def test_mistakes_exit_2_with_their_line(cli, write, text, message):
    write(text)
    run = cli("models")
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith(f"ctxaudit: ctxaudit.yaml:{message}")


def test_mistakes_in_pyproject_have_their_line(cli, write):
    entry = "[[tool.ctxaudit.suppressions]]\nrule = 'a'\n"
    write(f"[tool.other]\nreson = 1\n{entry}reason = 'b'\n{entry}reson = 'c'\n", "pyproject.toml")
    assert "pyproject.toml:8: suppressions[1]: unknown key 'reson'" in cli("models").err
    write("[tool.ctxaudit]\njobs = \n", "pyproject.toml")
    assert "line 2" in cli("models").err


def test_a_named_file_must_hold_a_configuration(cli, write):
    write("[project]", "pyproject.toml")
    assert "no [tool.ctxaudit] table" in cli("models", "--config", "pyproject.toml").err
    assert "absent.yaml: No such file" in cli("models", "--config", "absent.yaml").err


@pytest.mark.parametrize("page", ["configuration.md", "models.md"])
def test_the_examples_in_the_docs_load(cli, write, page):
    examples = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        write(example)
        assert cli("models", "gpt-4o").status == 0


words = st.sampled_from([*KEYS, "like", "cache", "family", "prices", "reason", "path", "", "vllm"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(key=st.sampled_from(KEYS), value=values)
def test_any_value_loads_or_is_refused_by_line(write, key, value):
    write(json.dumps({key: value}))
    try:
        assert isinstance(load(), Settings)
    except UsageError as error:
        assert str(error).startswith("ctxaudit.yaml:1: ")
