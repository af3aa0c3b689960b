import json
import math
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from ctxaudit.planning.plans.scenario import SCHEMA
from tests.traffic import Writer, claude, message

EXAMPLES = sorted((Path(__file__).parents[2] / "examples/scenarios").glob("*.yaml"))
CHAT = {"turns": 12, "system_tokens": 3000, "query_tokens": 100, "reply_tokens": 300}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_examples_run_as_their_comments_say(cli, example):
    commands = [
        line.split() for line in example.read_text().splitlines() if "ctxaudit plan" in line
    ]
    assert len(commands) == 2
    for command in commands:
        run = cli("plan", example, *command[4:])
        assert run.status == 0
        assert "a month" in run.out and "Strategies" in run.out and "█" in run.out
        assert max(map(len, run.out.splitlines())) <= 80


def test_the_schema_is_valid():
    Draft202012Validator.check_schema(json.loads(SCHEMA.read_bytes()))


def test_a_strategy_costs_what_its_option_does(plan):
    strategies = plan(CHAT).json["strategies"]
    assert len(strategies) >= 4
    for strategy in strategies:
        after = plan(CHAT, *strategy["option"].split()).json["outcomes"][1]
        assert after["projected_cost_usd"] == strategy["projected_cost_usd"]


def test_the_hit_rate_follows_the_volume_and_the_lifetime(plan):
    def rate(*options):
        return plan({"system_tokens": 10_000}, *options).json["outcomes"][1]["hit_rate"]

    assert rate("--calls-per-day", "288") == pytest.approx(1 - math.exp(-1), abs=0.001)
    assert rate("--calls-per-day", "24", "--ttl", "1h") == pytest.approx(
        1 - math.exp(-1), abs=0.001
    )


def test_long_pauses_lose_the_cached_history(plan):
    scenario = CHAT | {"model": "gpt-4o"}
    slow = plan(scenario | {"seconds_between_turns": 900, "hit_rate": 0}).json["after"]
    assert slow["cache_read_tokens"] < plan(scenario).json["after"]["cache_read_tokens"]


def test_other_conversations_keep_the_prefix_alive_through_a_pause(plan):
    scenario = CHAT | {"turns": 5, "system_tokens": 10_000, "seconds_between_turns": 600}
    assert plan(scenario).json["after"]["cache_read_tokens"] == 5 * 10_000
    assert plan(scenario, "--calls-per-day", "1").json["after"]["cache_read_tokens"] < 1000


def test_peak_prices_are_mentioned(plan):
    assert any("peak" in note for note in plan(CHAT | {"model": "deepseek-flash"}).json["notes"])


def test_switching_models_equals_planning_for_that_model(plan):
    for first, second in ("gpt-4o", "claude-sonnet-4-6"), ("claude-sonnet-4-6", "gpt-4o"):
        switched = plan(CHAT | {"model": first, "window": 9000}, "--model", second).json
        direct = plan(CHAT | {"model": second, "window": 9000}).json
        assert switched["after"]["cost_usd"] == direct["after"]["cost_usd"]
        assert switched["budget"] == direct["budget"]


def test_best_finds_a_plan_that_fits(plan):
    report = plan(CHAT | {"window": 5000}, "--best").json
    before, after = report["outcomes"]
    assert before["overflowing_calls"] > after["overflowing_calls"] == 0
    assert report["budget"]["overflows_at"] is None


def test_unused_tools_go(plan):
    scenario = {"query_tokens": 10, "tools": {"count": 10, "tokens": 1000, "used": 3}}
    assert plan(scenario, "--tools", "used").json["after"]["input_tokens"] == 310


def test_a_sample_gives_the_sizes(plan, cli, log):
    writer = Writer(1)
    chunks = "\n\n".join(f"[Source {n}]\n{writer.prose(200)}" for n in range(1, 5))
    question = message("user", f"{chunks}\n\nQuestion: when is the refund paid?")
    sample = log([claude(0, system=writer.prose(900), tools=writer.tools(3), messages=[question])])
    counted = cli("count", sample, "--format", "json").json["calls"][0]
    budget = plan({"model": None, "sample": sample.name}).json["budget"]
    assert budget["calls"][0]["input"] == pytest.approx(counted["input_tokens"], abs=2)
    assert budget["reserved_tokens"] == 1500
    overridden = plan({"sample": sample.name, "system_tokens": 7}).json["budget"]
    assert overridden["calls"][0]["zones"]["system"] == 7


def test_what_is_unknown_stays_unknown(plan):
    own = CHAT | {"model": "in-house", "retrieval": {"chunks": 2, "chunk_tokens": 50}}
    unpriced = plan(own | {"window": 9000}).json
    assert unpriced["after"]["cost_usd"] is unpriced["stuffing"] is None
    assert "The cost is unknown" in plan(own | {"window": 9000}, text=True).out
    priced = own | {"prices": {"input": 1, "output": 2}}
    assert plan(priced).json["budget"]["calls"][0]["free"] is None
    assert "The window is unknown" in plan(priced, text=True).out


def test_an_empty_prompt_costs_nothing(plan):
    assert plan({}, text=True).out.count("$0 a month") == 1


@pytest.mark.parametrize(
    ("scenario", "complaint"),
    [
        ({"turn": 3}, "scenario.yaml:4: unknown key 'turn'. Did you mean 'turns'?"),
        ({"version": 2}, "scenario.yaml:1: this file is of version 2"),
        ({"model": None}, "the key 'model' is missing"),
        ({"model": "gpt-4oo"}, "scenario.yaml:2: unknown model 'gpt-4oo'. Did you mean"),
        ({"turns": 0}, "scenario.yaml:4: turns:"),
        ({"tools": {"count": 2, "tokens": 9, "used": 3}}, "scenario.yaml:7: tools.used"),
        ({"reply_tokens": 9, "output_limit": 5}, "scenario.yaml:5: output_limit"),
        ({"turns": 1000, "query_tokens": 10**6}, "a plan takes at most"),
        ({"sample": "missing.json"}, "scenario.yaml:4: sample:"),
    ],
)
def test_mistakes_are_named(plan, scenario, complaint):
    run = plan(scenario)
    assert (run.status, run.out) == (2, "")
    assert complaint in run.err


@pytest.mark.parametrize("switch", [(), ("--model", "claude-haiku-4-5")])
def test_the_longer_lifetime_has_to_be_asked_for(plan, switch):
    slow = {"system_tokens": 6000, "turns": 6, "seconds_between_turns": 900, "hit_rate": 0}
    slow |= {"query_tokens": 50, "model": "gpt-4o" if switch else "claude-sonnet-4-5"}
    default, long = plan(slow, *switch).json, plan(slow, *switch, "--ttl", "long").json
    assert default["after"]["cache_read_tokens"] == 0 < long["after"]["cache_read_tokens"]
    assert "--ttl long" in [each["option"] for each in default["strategies"]]


def test_the_models_own_limits_hold(plan):
    assert "scenario.yaml:4" in plan({"model": "gpt-4o", "reply_tokens": 20_000}).err
    assert "output_limit" in plan({"model": "gpt-4o", "output_limit": 20_000}).err
    assert "at most 16,384" in plan({"reply_tokens": 20_000}, "--model", "gpt-4o").err
    wide = plan({"model": "gpt-4o", "window": 400_000, "query_tokens": 200_000}).json
    assert (wide["budget"]["window"], wide["budget"]["overflows_at"]["turn"]) == (128_000, 0)
    assert "400,000" in wide["notes"][0]


def test_chunks_dropped_to_fit_were_still_asked_for(plan):
    scenario = {"window": 10_000, "reply_tokens": 100, "calls_per_day": 1}
    scenario["retrieval"] = {"chunks": 12, "chunk_tokens": 1000}
    out = plan(scenario, "--chunks", "fit", text=True).out
    assert "room for 9 of 12 chunks" in out and "1 call a day" in out
