"""A host's own rules: its cache, its charges, and what may be written into a request to it."""

import json
from pathlib import Path

import pytest

from ctxaudit.catalog import Catalog, host_of
from ctxaudit.catalog.facts import listed, table
from ctxaudit.config import Settings
from tests.served import conversation, read_lines, served
from tests.traffic import Writer, claude, message, moment, text

catalog = Catalog(Settings())
BEDROCK = "bedrock-runtime.us-east-1.amazonaws.com"


@pytest.fixture
def scan(cli, log):
    return lambda records, *flags: cli("scan", log(records), "--format", "json", *flags).json


@pytest.fixture
def fixed(cli, log):
    def run(records):
        cli("fix", log(records), "--output", "fixed.jsonl")
        return read_lines(Path("fixed.jsonl")) if Path("fixed.jsonl").exists() else records

    return run


def test_every_fact_names_its_source():
    rules = [rule for host in table("hosts")["hosts"].values() for rule in host.get("rules", ())]
    for entry in [*map(listed, catalog.names()), *table("caches").values(), *rules]:
        assert entry["source"]
        assert set(entry["source"]) <= table("sources").keys(), entry


def test_what_has_no_source_is_called_unknown(cli):
    said = cli("models", "glm-5").out
    assert "cache.minimum, cache.lifetime" in said
    assert "docs.z.ai" in said


@pytest.mark.parametrize(
    ("url", "model", "family", "window"),
    [
        ("https://api.x.ai/v1", "grok-4.3", "xai", 1_000_000),
        ("https://api.x.ai/v1", "grok-next", "xai", None),
        ("http://localhost:4000", "grok-4.3", "xai", 1_000_000),
        ("https://api.groq.com", "openai/gpt-oss-20b", "groq", 131_072),
        ("https://api.groq.com", "llama-3.3-70b-versatile", None, 131_072),
        ("https://api.z.ai", "GLM-4.7", "zai", 204_800),
        ("https://api.moonshot.ai", "kimi-k3", "moonshot", 1_048_576),
        ("https://api.minimax.io", "MiniMax-M2.7", "minimax", 204_800),
        ("https://api.mistral.ai", "mistral-small-latest", "mistral", 262_144),
        ("https://x.services.ai.azure.com", "mistral-small-latest", None, 262_144),
        ("https://dashscope-us.aliyuncs.com", "qwen3.8-max", "qwen", 1_000_000),
        (f"https://{BEDROCK}", "us.amazon.nova-pro-v1:0", "nova", 300_000),
        (f"https://{BEDROCK}", "moonshot.kimi-k2-thinking", None, 262_144),
        ("https://openrouter.ai", "moonshotai/kimi-k2.5", "moonshot", 262_144),
        ("http://gpu.example.com:11434/v1/chat/completions", "qwen3:8b", "ollama", 131_072),
        ("https://api.anthropic.com/v1/chat/completions", "claude-sonnet-4-5", None, 200_000),
    ],
)
def test_a_cache_is_the_hosts(url, model, family, window):
    found = catalog.model(model, host_of(url))
    assert (found.cache_family, found.window) == (family, window)


def test_claude_on_bedrock_has_bedrocks_terms():
    assert catalog.model("claude-opus-4-7").cache.minimum == 2048
    assert catalog.model("anthropic.claude-opus-4-7").cache.minimum == 4096
    assert catalog.model("anthropic.claude-sonnet-4-20250514-v1:0").cache.long_lifetime is None
    assert catalog.model("anthropic.claude-3-haiku-20240307-v1:0").cache is None


def test_nova_gets_no_marker_on_tools_or_their_exchanges(fixed):
    writer = Writer(1)
    spec = {"name": "look", "description": writer.prose(1500), "inputSchema": {"json": {}}}
    head = {"toolConfig": {"tools": [{"toolSpec": spec}]}, "system": [{"text": writer.prose(900)}]}
    history, records = [message("user", [{"text": writer.prose(50)}])], []
    url = f"https://{BEDROCK}/model/us.amazon.nova-pro-v1:0/converse"
    for n in range(6):
        request = head | {"messages": history}
        records.append({"timestamp": moment(9 * n), "url": url, "request": request})
        use = {"toolUse": {"toolUseId": f"t{n}", "name": "look", "input": {"page": n}}}
        result = {"toolResult": {"toolUseId": f"t{n}", "content": [{"text": writer.prose(90)}]}}
        history = [*history, message("assistant", [use]), message("user", [result])]
    last = fixed(records)[-1]["request"]
    assert "cachePoint" in json.dumps([last["system"], last["messages"][0]])
    assert "cachePoint" not in json.dumps([last["toolConfig"], last["messages"][1:]])


def test_a_breakpoints_own_lifetime_wins(scan):
    def reads(own, requested):
        point = {"mode": "explicit"} | ({"ttl": own} if own else {})
        part = {"type": "input_text", "text": Writer(2).prose(2000)}
        request = {"model": "gpt-5.6-terra"}
        request["prompt_cache_options"] = {"mode": "explicit", "ttl": requested}
        request["input"] = [message("user", [part | {"prompt_cache_breakpoint": point}])]
        records = [{"timestamp": moment(7200 * n), "request": request} for n in range(2)]
        return scan(records)["totals"]["cache_read_tokens"] > 0

    assert [reads("12h", "30m"), reads(None, "12h")] == [True, True]
    assert [reads("30m", "12h"), reads(None, "30m")] == [False, False]


@pytest.mark.parametrize(("window", "cost"), [("2h", 0.14), ("8h", 0.12)])
def test_a_background_window_is_cheaper(scan, window, cost):
    record = served("responses", 0, "Hi", ["Go.", ""], 100_000, model="gpt-6.2-sol")
    record["request"]["background_options"] = {"completion_window": window}
    record["response"]["service_tier"] = "default"
    record["response"]["usage"]["output_tokens"] = 0
    record["response"]["usage"]["input_tokens_details"]["cache_write_tokens"] = 0
    assert scan([record])["totals"]["cost_usd"] == pytest.approx(cost)  # of $0.20


@pytest.mark.parametrize(
    ("category", "said", "cost"),
    [(None, [], 0), ("cyber", [], 0), ("bio", [], 0.2), ("cyber", [text("I")], 0.2)],
)
def test_which_refusals_are_free(scan, category, said, cost):
    record = claude(0, said, "refusal", model="claude-fable-5", messages=[message("user", "Go.")])
    record["response"]["stop_details"] = {"category": category}
    record["response"]["usage"] = {"input_tokens": 20_000, "output_tokens": 0}
    assert scan([record])["totals"]["cost_usd"] == pytest.approx(cost)


def clocked(shape, **more):
    writer = Writer(3)
    fixed_text = writer.prose(5000)
    return [
        served(shape, 70 * n, f"Now: {moment(70 * n)}\n{fixed_text}", said, **more)
        for n in range(8)
        for said in conversation(writer, 1, question=30)
    ]


def charged(records, **usage):
    for record in records:
        record["response"]["usage"] |= usage
    return records


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.03}, 0.24),
        ({"cost_in_usd_ticks": 300_000_000}, 0.24),
        ({"cost": {"total_cost": 0.03}}, 0.24),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}}, 0.24),
        ({"cost": 0.001, "is_byok": True}, None),
        ({"cost": 0}, None),
        ({"cost": -1}, None),
        ({"cost": "free"}, None),
    ],
)
def test_a_logged_cost_wins_and_scales_the_saving(scan, usage, cost):
    listed = scan(clocked("chat"))["totals"]
    report = scan(charged(clocked("chat"), **usage))
    scale = cost / listed["cost_usd"] if cost else 1
    assert report["totals"]["cost_usd"] == pytest.approx(listed["cost_usd"] * scale)
    assert report["totals"]["saving_usd"] == pytest.approx(listed["saving_usd"] * scale, rel=0.01)
    assert ("and the price list as" in json.dumps(report)) == bool(cost)


def test_a_fee_is_not_saved(scan):
    listed = scan(clocked("chat"))["totals"]
    cost = {"total_cost": 0.03, "request_cost": 0.02}
    totals = scan(charged(clocked("chat"), cost=cost))["totals"]
    assert totals["cost_usd"] == pytest.approx(0.24)
    assert totals["saving_usd"] == pytest.approx(listed["saving_usd"])


def test_a_logged_cost_prices_an_unknown_model_but_yields_to_the_users_price(scan):
    records = charged(clocked("chat", model="acme-7b"), cost=0.01)
    assert scan(records)["totals"]["cost_usd"] == pytest.approx(0.08)
    Path("ctxaudit.yaml").write_text("models: {acme-7b: {prices: {input: 0, output: 0}}}")
    assert scan(records)["totals"]["cost_usd"] == 0


def test_the_promised_saving_of_a_logged_cost_is_the_next_bill(scan, fixed):
    records = charged(clocked("chat"), cost=0.03)
    before, after = scan(records)["totals"], scan(fixed(records))["totals"]
    assert before["saving_usd"] > 0.1
    assert after["cost_usd"] == pytest.approx(before["cost_usd"] - before["saving_usd"], rel=0.01)


def test_another_tier_keeps_the_scale_and_another_model_does_not(cli, log):
    def cost(records, *change):
        return cli("whatif", log(records), *change, "--format", "json").json["after"]["cost_usd"]

    records = charged(clocked("chat"), cost=0.03)
    assert cost(records, "--batch") == pytest.approx(0.12)
    assert cost(records, "--model", "gpt-4o") == cost(clocked("chat"), "--model", "gpt-4o")


def test_a_limit_is_written_where_ollama_reads_it(fixed):
    request = {"model": "qwen3:8b", "options": {"num_ctx": 4096, "num_predict": 4000}}
    request["messages"] = [message("user", Writer(4).prose(2000))]
    (record,) = fixed([{"url": "http://localhost:11434/api/chat", "request": request}])
    assert record["request"].keys() == request.keys()
    assert 256 <= record["request"]["options"]["num_predict"] < 2096


def test_a_stored_interaction_is_carried_on_without_its_instruction(scan):
    first, then = (served("interactions", n, "Help.", ["Hi", "Hello"], id=f"i{n}") for n in (0, 9))
    then["request"]["previous_interaction_id"] = "i0"
    for record in first, then:
        del record["response"]["usage"]
    alone, both = (scan(records)["totals"] for records in ([first], [first, then]))
    assert both["sessions"] == 1
    assert 2 * alone["input_tokens"] < both["input_tokens"] < 3 * alone["input_tokens"]


def test_interactions_are_read_and_fixed(scan, fixed):
    records = clocked("interactions")
    assert "dynamic-prefix" in {finding["rule"] for finding in scan(records)["findings"]}
    after = fixed(records)
    starts = {record["request"]["system_instruction"][:4000] for record in after}
    assert len(starts) == 1
    assert moment(70) in json.dumps(after[1]["request"])
    assert "dynamic-prefix" not in {finding["rule"] for finding in scan(after)["findings"]}
