import pytest

from tests.tokens.bodies import CHAT_TOOL, QUESTION, chat, claude, say

POLICY = "Answer in plain words. " * 600


def billed(request, tokens, cached=0):
    usage = {"prompt_tokens": tokens, "prompt_tokens_details": {"cached_tokens": cached}}
    return {"request": request, "response": {"choices": [], "usage": usage}}


def test_the_count_is_never_copied_from_the_log(count):
    bare, logged = count(chat(), billed(chat(), 5000, cached=4096))
    assert (bare["line"], bare["logged"]) == (1, None)
    assert (logged["input_tokens"], logged["cache_read_tokens"]) == (bare["input_tokens"], 0)
    assert logged["logged"]["input_tokens"] == 5000
    assert logged["logged"]["cache_read_tokens"] == 4096


def test_zones_add_up_and_the_cache_is_simulated(count):
    system = [{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}]
    first, second = count(claude(system=system), claude(say("user", "And now?"), system=system))
    assert sum(first["zones"].values()) == first["input_tokens"]
    assert first["cache_write_tokens"] == second["cache_read_tokens"] == first["zones"]["system"]


def test_compare_measures_against_the_log_or_else_our_count(count):
    question = chat(say("user", "abcd" * 100))
    alone, logged = count(question, billed(question, 200), flags=["--compare"])
    assert alone["compare"]["ctxaudit"] == {"input_tokens": alone["input_tokens"], "error": 0}
    assert logged["compare"]["length / 4"] == {"input_tokens": 100, "error": -0.5}


def test_the_text_fits_80_columns_and_holds_no_escapes(cli, log):
    call = {"id": "1", "function": {"name": "get_weather", "arguments": "{}"}}
    messages = (
        *(say("system", POLICY * 40), QUESTION, say("assistant", POLICY), QUESTION),
        *(say("assistant", None) | {"tool_calls": [call]}, say("tool", POLICY * 40)),
    )
    long = billed(chat(*messages, tools=[CHAT_TOOL]), 245_000, cached=240_000)
    log([long, long, chat(model="\x1b[31mred"), {"note": "no call"}])
    ran = cli("count", "calls.jsonl", "--compare")
    assert ran.status == 0
    assert max(map(len, ran.out.splitlines())) <= 80
    assert "\x1b" not in ran.out
    for shown in ("Results", "Logged read", "length / 4", "estimates", "Skipped calls.jsonl:4"):
        assert shown in ran.out


def test_a_named_encoding_is_exact_only_for_its_own_models(count):
    rows = count(chat(model="gpt-4"), chat(), claude(), tokenizer="cl100k_base")
    assert {row["method"] for row in rows} == {"cl100k_base"}
    assert [row["exact"] for row in rows] == [True, False, False]


def test_closed_models_are_labelled_estimates(count):
    models = "claude-opus-5", "gemini-2.5-flash", "deepseek-v4-pro", "gpt-6-sol", "house-model"
    for row in count(*(chat(model=model) for model in models)):
        assert row["method"].endswith("estimate")
        assert not row["exact"]


def test_the_default_gives_one_count_whatever_surrounds_a_call(count):
    filler = chat() | {"note": "x" * 3_000_000}
    [alone], [among, _] = (
        count(claude(), tokenizer="auto"),
        count(claude(), filler, tokenizer="auto"),
    )
    assert alone["method"] == among["method"] == "claude estimate"
    assert alone["input_tokens"] == among["input_tokens"] == count(claude())[0]["input_tokens"]


def test_a_baseline_counted_with_ctok_is_compared_with_ctok(cli, log):
    pytest.importorskip("ctok")
    path = log([claude()])
    cli("scan", path, "--tokenizer", "ctok", "-o", "baseline.json")
    report = cli("scan", path, "--baseline", "baseline.json", "--format", "json").json
    assert [each["name"] for each in report["counting"]["methods"]] == ["ctok"]


@pytest.mark.parametrize(("given", "said"), [("estimat", "Did you mean 'estimate'"), ("x", "hf:")])
def test_an_unknown_tokenizer_is_a_usage_error(cli, log, given, said):
    ran = cli("count", log([chat()]), "--tokenizer", given)
    assert ran.status == 2
    assert said in ran.err
