"""A call costs what was served, which is not always what was asked for."""

import pytest

from tests.traffic import Writer, claude, message, openai

HELLO = [message("user", "Hello.")]
AZURE = "https://shop.openai.azure.com/openai/v1/chat/completions"
OPENROUTER = "https://openrouter.ai/api/v1/chat/completions"


def gpt(served=None, url=None, tier=None, **request):
    record = openai(0, messages=HELLO, **request)
    usage = {"prompt_tokens": 4000, "completion_tokens": 0}
    record["response"] |= {"model": served, "usage": usage, "service_tier": tier}
    return record | {"url": url}


def anthropic(usage, **request):
    record = claude(0, messages=HELLO, **request)
    record["response"]["usage"] = {"input_tokens": 1000, "output_tokens": 0} | usage
    return record


@pytest.fixture
def report(cli, log):
    def run(records, *options, command="scan"):
        how = "--tokenizer", "estimate", "--format", "json"
        return cli(command, log(records), *options, *how).json

    return run


@pytest.fixture
def cost(report):
    return lambda record: report([record])["totals"]["cost_usd"]


def test_a_reply_that_names_another_model(cost):
    assert cost(gpt("gpt-4o-mini", AZURE, model="gpt-4")) == cost(gpt(model="gpt-4o-mini"))
    free = "google/gemini-2.0-flash-exp:free"
    assert cost(gpt(free, OPENROUTER, model=free)) == 0
    assert cost(gpt("acme/large", OPENROUTER, model=free)) is None


@pytest.mark.parametrize(
    ("served", "url"),
    [
        ("gpt-4o-mini", "http://localhost/v1/chat/completions"),
        ("gpt-4o-mini", None),
        ("gpt-4", AZURE),
    ],
)
def test_a_mock_or_a_family_name_is_not_believed(cost, served, url):
    assert cost(gpt(served, url, model="gpt-4-turbo")) == pytest.approx(0.04)


def test_the_tier_that_served_the_call(cost):
    standard = cost(gpt(model="gpt-5"))
    assert cost(gpt(model="gpt-5", service_tier="priority")) == 2 * standard
    assert cost(gpt(model="gpt-5", service_tier="priority", tier="default")) == standard
    fast = {"model": "claude-opus-4-8", "speed": "fast"}
    assert cost(anthropic({"speed": "standard"}, **fast)) == pytest.approx(0.005)
    assert cost(anthropic({"service_tier": "standard"}, **fast)) > 0.005


def test_vertex_traffic_types(cost):
    def record(kind):
        request = {"model": "gemini-2.5-flash", "contents": [{"parts": [{"text": "Hello."}]}]}
        usage = {"promptTokenCount": 1000, "trafficType": kind}
        return {"request": request, "response": {"candidates": [], "usageMetadata": usage}}

    assert cost(record("ON_DEMAND_FLEX")) == cost(record("ON_DEMAND")) / 2


def test_a_tier_with_no_price_is_named_and_takes_the_users(report, tmp_path):
    records = [anthropic({"service_tier": "priority"})]
    assert "No price is listed for this service tier: priority." in report(records)["notes"]
    prices = "version: 1\nmodels: {claude-sonnet-4-5: {prices: {input: 7, output: 9}}}"
    (tmp_path / "ctxaudit.yaml").write_text(prices)
    assert report(records)["totals"]["cost_usd"] == pytest.approx(0.007)


def test_each_server_step_has_its_own_model(cost):
    def step(kind, **more):
        return {"type": kind, "input_tokens": 1000, "output_tokens": 0, **more}

    advised = [step("message"), step("advisor_message", model="claude-opus-4-8")]
    assert cost(anthropic({"iterations": advised})) == pytest.approx(0.003 + 0.005)
    paused = {"input_tokens": 0, "iterations": [step("compaction")]}
    assert cost(anthropic(paused)) == pytest.approx(0.003)


def test_fees_beyond_tokens_make_the_cost_a_floor(report):
    for searches in 0, 2:
        notes = report([anthropic({"server_tool_use": {"web_search_requests": searches}})])["notes"]
        assert any("web searches" in note for note in notes) == bool(searches)


def test_a_price_that_has_changed_since_is_named(report):
    for model, has_changed in ("o3", True), ("gpt-4o", False):
        notes = report([gpt(model=model) | {"timestamp": "2025-05-01T09:00:00Z"}])["notes"]
        assert any("has changed since" in note for note in notes) == has_changed


def test_every_choice_is_billed_without_usage(report):
    one, three = (report([openai(0, messages=HELLO, n=n)])["totals"] for n in (1, 3))
    assert three["output_tokens"] == 3 * one["output_tokens"] > 0


def test_what_a_cache_served_is_worth_a_read_however_far_apart_the_calls(report):
    def saving(gap):
        writer, records = Writer(1), []
        system = message("system", writer.prose(2000))
        tools = [{"type": "function", "function": tool} for tool in writer.tools(20)]
        call = {"id": "1", "type": "function", "function": tools[0]["function"] | {"arguments": ""}}
        for number in range(10):
            messages = [system, message("user", writer.prose(3000))]
            records.append(openai(gap * number, model="gpt-5", tools=tools, messages=messages))
            records[-1]["response"]["choices"][0]["message"]["tool_calls"] = [call]
            details = {"prompt_tokens_details": {"cached_tokens": 5120}}
            records[-1]["response"]["usage"] = {"prompt_tokens": 8300, **details}
        result = report(records, "--tools", "used", command="whatif")
        return result["before"]["cost_usd"] - result["after"]["cost_usd"]

    read_price = 0.125 / 1e6
    for gap in 60, 7200:
        assert saving(gap) == pytest.approx(10 * 19 * 160 * read_price, rel=0.5)


def test_a_switch_keeps_the_region_and_drops_what_the_model_lacks(report):
    def after(record, model):
        return report([record], "--model", model, command="whatif")["after"]

    pinned = anthropic({}, model="us.anthropic.claude-sonnet-4-5-20250929-v1:0")
    assert after(pinned, "claude-sonnet-4-5-20250929")["cost_usd"] == pytest.approx(0.0033)
    assert after(pinned, "claude-haiku-4-5")["cost_usd"] == pytest.approx(0.0011, rel=0.05)
    fast = anthropic({"speed": "fast"}, model="claude-opus-4-8")
    assert after(fast, "claude-sonnet-5-5")["cost_usd"] == pytest.approx(0.002, rel=0.05)
    thought = gpt(model="gpt-5")
    details = {"completion_tokens_details": {"reasoning_tokens": 490}}
    thought["response"]["usage"] |= {"completion_tokens": 500, **details}
    assert [after(thought, name)["output_tokens"] for name in ("gpt-4o", "o3")] == [10, 500]
