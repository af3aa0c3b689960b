import json

import pytest
import yaml

from ctxaudit.tokens import templates
from tests.tokens.bodies import CHAT_TOOL, QUESTION, chat, say

NAME = "HuggingFaceTB/SmolLM3-3B"
CALL = {"name": "get_weather", "arguments": {"city": "Oslo"}}


@pytest.fixture(scope="module")
def tokenizer():
    return pytest.importorskip("transformers").AutoTokenizer.from_pretrained(NAME)


def history(function):
    asked = say("assistant", "") | {"tool_calls": [{"id": "1", "function": function}]}
    return [say("system", "Be brief."), QUESTION, asked, say("tool", "Rain, 8 °C")]


@pytest.mark.parametrize("switches", [{}, {"enable_thinking": False}])
def test_the_count_is_the_templates(count, tokenizer, switches):
    sent = history(CALL | {"arguments": json.dumps(CALL["arguments"])})
    body = chat(*sent, model="local", tools=[CHAT_TOOL], chat_template_kwargs=switches)
    [row] = count(body, tokenizer=f"hf:{NAME}")
    expected = tokenizer.apply_chat_template(
        history(CALL), tools=[CHAT_TOOL], add_generation_prompt=True, **switches
    )
    assert row["input_tokens"] == len(expected["input_ids"])
    assert (row["method"], row["exact"]) == (f"hf:{NAME}", True)


def test_a_folder_is_mapped_in_the_configuration(count, tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path / "ours")
    (tmp_path / "ours/chat_template.jinja").write_text(
        "{% if tools %}{{ raise_exception('no tools') }}{% endif %}{{ messages[0].content }}"
    )
    models = {"ours": {"tokenizer": "hf:./ours"}}
    (tmp_path / "ctxaudit.yaml").write_text(yaml.safe_dump({"models": models}))
    bodies = chat(model="ours"), chat(model="ours", tools=[CHAT_TOOL])
    accepted, refused = count(*bodies, tokenizer="auto")
    assert accepted["input_tokens"] == len(tokenizer.encode(QUESTION["content"]))
    assert (accepted["exact"], refused["exact"]) == (True, False)


def test_a_cached_tokenizer_is_used_by_name_or_for_a_baseline_that_took_it(
    cli, log, tokenizer, tmp_path
):
    (tmp_path / "ctxaudit.yaml").write_text(f"models: {{ours: {{tokenizer: 'hf:{NAME}'}}}}")
    path, saved = log([chat(model="ours")]), tmp_path / "baseline.json"

    def method(*flags):
        report = cli("scan", path, "--format", "json", *flags).json
        return report["counting"]["methods"][0]["name"]

    assert method() == "estimate"
    cli("scan", path, "--tokenizer", "local", "-o", saved)
    saved.write_text(saved.read_text().replace('"local"', '"auto"'))  # as release 1 wrote it
    assert method("--baseline", saved) == f"hf:{NAME}"


def test_a_catalog_model_is_never_downloaded_unasked(cli, log, monkeypatch):
    monkeypatch.setattr(templates, "is_local", lambda name: False)
    monkeypatch.setattr(templates, "load", pytest.fail)
    ran = cli("count", log([chat(model="qwen3-8b")]))
    assert "counted by estimate" in ran.out
    assert "--tokenizer hf:Qwen/Qwen3-8B" in " ".join(ran.out.split())


def test_without_the_extra_the_message_says_how_to_install_it(cli, log, monkeypatch):
    monkeypatch.setattr(templates, "is_installed", lambda: False)
    calls = log([chat(model="qwen3-14b")])
    assert "'.[hf]'" in cli("count", calls).out
    ran = cli("count", calls, "--tokenizer", "hf:Qwen/Qwen3-14B")
    assert ran.status == 2
    assert "'.[hf]'" in ran.err


def test_a_folder_with_no_tokenizer_is_an_error(cli, log, tokenizer, tmp_path):
    ran = cli("count", log([chat()]), "--tokenizer", f"hf:{tmp_path}")
    assert ran.status == 2
    assert "cannot load the tokenizer" in ran.err
