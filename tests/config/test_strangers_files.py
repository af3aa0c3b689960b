"""A file in a clone can neither open a connection nor hang a run."""

import pytest

from ctxaudit import config
from ctxaudit.analysis import zone_text
from tests.readers.samples import record

ONLINE = [("tokenizer", "api"), ("tokenizer", "hf:org/name"), ("scheduler", "tcp://127.0.0.1:1")]
RULE = "id: mine\ncategory: history\nmessage: Seen.\nwhen:\n  warning: "


@pytest.mark.parametrize(("key", "value"), ONLINE)
def test_only_a_named_file_or_a_flag_turns_on_the_network(
    tmp_path, monkeypatch, caplog, key, value
):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "ctxaudit.yaml").write_text(f"min_score: 5\n{key}: {value}\n")
    assert getattr(config.load(path), key) == getattr(config.load(**{key: value}), key) == value
    assert caplog.text == ""
    assert config.load() == config.Settings(min_score=5)
    assert "ctxaudit.yaml:2" in caplog.text
    assert "pass --config ctxaudit.yaml" in caplog.text


def test_a_tokenizer_in_a_folder_needs_no_consent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ctxaudit.yaml").write_text("tokenizer: hf:./mine\n")
    assert config.load().tokenizer == f"hf:{tmp_path.resolve() / 'mine'}"


def test_a_found_baseline_cannot_start_a_download(cli, log, tmp_path):
    path = log([record(0)])
    report = cli("scan", path, "--tokenizer", "estimate", "--format", "json").out
    (tmp_path / "old.json").write_text(report.replace('"estimate"', '"hf:org/name"'))
    (tmp_path / "ctxaudit.yaml").write_text("baseline: old.json\n")
    assert "pass --tokenizer hf:org/name" in cli("scan", path).err


@pytest.mark.parametrize("is_circle", [True, False])
def test_nested_aliases_are_refused(cli, log, tmp_path, is_circle):
    value = "&n0 [x]"
    for n in range(1, 12):
        value = f"&n{n} [{value}{f', *n{n - 1}' * 8}]"
    (tmp_path / "ctxaudit.yaml").write_text(f"ignore: {'&a [*a]' if is_circle else value}\n")
    run = cli("scan", log([record(0)]))
    assert (run.status, "ctxaudit.yaml:1: its aliases" in run.err) == (2, True)


def test_a_slow_pattern_is_stopped_and_its_rule_is_named(cli, log, tmp_path, monkeypatch):
    monkeypatch.setattr(zone_text, "PATTERN_SECONDS", 0.05)
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "mine.YAML").write_text(f"{RULE}text.matches('query', '^(a|aa|a)+$')\n")
    asked = {"model": "gpt-4o", "messages": [{"role": "user", "content": "a" * 80 + "?"}]}
    run = cli("scan", log([asked]), "--rules", "rules")
    assert run.status == 2
    assert "mine.YAML:5" in run.err
    assert "too slow" in run.err
