"""Figures that can be worked out by hand, through `ctxaudit plan`."""

import pytest

RAG = {
    "window": 16_000,
    "system_tokens": 2000,
    "query_tokens": 200,
    "reply_tokens": 200,
    "output_limit": 2000,
    "turns": 31,
    "retrieval": {"chunks": 10, "chunk_tokens": 400},
}
AGENT = {
    "window": 20_000,
    "margin": 0,
    "system_tokens": 2000,
    "tools": {"count": 7, "tokens": 4000},
    "memory_tokens": 3000,
    "query_tokens": 200,
    "output_limit": 2000,
    "agent": {"steps": 5, "call_tokens": 400, "result_tokens": 2000},
}
LLAMA = {
    "layers": 32,
    "kv_heads": 8,
    "head_size": 128,
    "bytes_per_value": 2,
    "width": 4096,
    "billion_parameters": 8,
    "tflops": 100,
}


def test_room_for_retrieval(plan):
    budget = plan(RAG).json["budget"]
    rooms = [call["retrieval_room"] for call in budget["calls"]]
    assert (rooms[0], rooms[20], rooms[30]) == (11_000, 3000, -1000)
    assert budget["calls"][20]["chunks_that_fit"] == 7
    assert (budget["starves_at"]["turn"], budget["overflows_at"]["turn"]) == (18, 20)


def test_room_with_a_summary(plan):
    budget = plan(RAG, "--history", "summary:5", "--summary-tokens", "300").json["budget"]
    assert budget["calls"][20]["retrieval_room"] == budget["calls"][30]["retrieval_room"] == 8700
    assert budget["starves_at"] is budget["overflows_at"] is None


def test_reserving_the_reply(plan):
    scenario = {"window": 8192, "system_tokens": 2800, "query_tokens": 100, "output_limit": 1024}
    scenario["retrieval"] = {"chunks": 10, "chunk_tokens": 500}
    budget = plan(scenario).json["budget"]
    (call,) = budget["calls"]
    assert (call["left_to_answer"], budget["margin_tokens"]) == (292, 409)
    assert (call["retrieval_room"], call["chunks_that_fit"]) == (3859, 7)
    (fitted,) = plan(scenario, "--chunks", "fit").json["budget"]["calls"]
    assert fitted["zones"]["retrieved"] == 7 * 500


def test_estimate_at_risk(plan):
    report = plan({"window": 16_384, "estimate_ratio": 1.15, "query_tokens": 100}).json
    assert report["budget"]["estimate_at_risk"] == 14_246


def test_one_call(plan):
    assert plan({"query_tokens": 10_000, "reply_tokens": 500}).json["after"]["cost_usd"] == 0.0375


@pytest.mark.parametrize(("size", "reply", "month"), [(8000, 500, 9450), (102_000, 600, 94_500)])
def test_a_month(plan, size, reply, month):
    report = plan({"system_tokens": size, "reply_tokens": reply}, "--cache", "off").json
    assert report["outcomes"][1]["projected_cost_usd"] == month


def test_full_and_capped_history(plan):
    scenario = {"turns": 20, "query_tokens": 400}
    full = plan(scenario, "--cache", "off").json["after"]
    capped = plan(scenario, "--cache", "off", "--history", "window:4").json["after"]
    assert (full["input_tokens"], full["cost_usd"]) == (84_000, 0.252)
    assert (capped["input_tokens"], capped["cost_usd"]) == (36_000, 0.108)


def test_a_cached_prefix(plan):
    scenario = {"system_tokens": 10_000, "query_tokens": 50, "hit_rate": 0.85}
    assert "save $229.50 a day, less $11.25 for writes" in plan(scenario, text=True).out


def test_compaction(plan):
    scenario = {"query_tokens": 50, "retrieval": {"chunks": 10, "chunk_tokens": 400}}
    options = "--compact", "abstractive:4", "--summary-model", "claude-3-5-haiku"
    before, after = plan(scenario, *options).json["outcomes"]
    assert after["added_cost_usd"] == 0.0076
    assert after["totals"]["saving_usd"] == pytest.approx(0.009 - 0.0076)
    assert round(after["added_return"], 1) == 1.2
    assert after["totals"]["calls"] - before["totals"]["calls"] == 10
    assert plan(scenario, "--compact", "map-reduce").json["after"]["calls"] == 1 + 11


def test_stuffing_or_retrieval(plan):
    retrieval = {"chunks": 5, "chunk_tokens": 400, "corpus_tokens": 200_000}
    scenario = {"model": "gpt-4o", "calls_per_day": 1000, "query_tokens": 2000}
    found = plan(scenario | {"retrieval": retrieval}, "--cache", "off").json["stuffing"]
    assert found["stuffing_usd_per_month"] == 505 * 30
    assert found["retrieval_usd_per_month"] == 10 * 30
    assert found["break_even_tokens"] == 2000
    # $75 a month is 1,000 more tokens a call, and a cache read costs half as much.
    scenario["retrieval"] = retrieval | {"index_usd_per_month": 75}
    assert plan(scenario, "--cache", "off").json["stuffing"]["break_even_tokens"] == 3000
    cached = plan(scenario | {"hit_rate": 1}).json["stuffing"]
    assert cached["break_even_tokens"] == pytest.approx(6000, abs=200)


def test_an_agents_last_step(plan):
    last = plan(AGENT).json["budget"]["calls"][-1]
    assert last["free"] == -3200
    assert (last["zones"]["tool_results"], last["zones"]["history"]) == (10_000, 2000)
    cut = AGENT | {"agent": AGENT["agent"] | {"result_tokens": 600}}
    assert plan(cut).json["budget"]["calls"][-1]["free"] == 3800
    # A cap is an upper bound, and stops a little short of it.
    capped = plan(AGENT, "--tool-results", "cap:600").json["budget"]["calls"][-1]
    assert 3800 <= capped["free"] <= 3860


def test_kv_memory_and_prefill(plan):
    def served(tokens):
        return plan({"system_tokens": tokens, "hardware": LLAMA}).json["hardware"]

    assert served(100_000)["kv_bytes_per_token"] == 128 * 1024
    assert round(served(100_000)["kv_bytes"] / 2**30, 1) == 12.2
    assert round(served(32_000)["prefill_seconds"]) == 8
