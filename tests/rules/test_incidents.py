import json
from itertools import cycle

import pytest

from tests import conversations, incidents
from tests.dialects import APIS, DIALECTS, in_dialect
from tests.incidents import FAULTS, NEAR_MISSES
from tests.traffic import Writer, message, openai


def cases(table, dialects):
    """A rule's first shape goes in every dialect, and each other shape in the next one."""
    turn = cycle(dialects)
    return [
        (rule, shape, dialect)
        for rule, shapes in table.items()
        for index, shape in enumerate(shapes)
        for dialect in ([next(turn)] if index else dialects)
    ]


@pytest.fixture
def found(cli, log):
    def scan(records, rule):
        run = cli("scan", log(records), "--format", "json", "--select", rule)
        assert run.json["totals"]["calls"]
        return run.json["findings"]

    return scan


@pytest.mark.parametrize(("rule", "shape", "dialect"), cases(FAULTS, DIALECTS))
def test_a_fault_is_found(found, rule, shape, dialect):
    assert found(in_dialect(dialect, FAULTS[rule][shape](Writer(3))), rule)


@pytest.mark.parametrize(("rule", "shape", "dialect"), cases(NEAR_MISSES, DIALECTS))
def test_a_near_miss_is_quiet(found, rule, shape, dialect):
    assert not found(in_dialect(dialect, NEAR_MISSES[rule][shape](Writer(3))), rule)


DROPS_CALLS = "agent-loop", "repeated-calls", "repeated-side-call"
WRITABLE = {rule: shapes for rule, shapes in FAULTS.items() if rule not in DROPS_CALLS}


@pytest.mark.parametrize(("rule", "shape", "api"), cases(WRITABLE, APIS))
def test_a_fixed_log_no_longer_has_the_fault(cli, log, tmp_path, rule, shape, api):
    path, fixed = log(in_dialect(api, FAULTS[rule][shape](Writer(3)))), tmp_path / "fixed.jsonl"
    assert cli("fix", path, "--unsafe", "--select", rule, "-o", fixed).status == 0
    assert not cli("scan", fixed, "--format", "json", "--select", rule).json["findings"]


def test_reasoning_with_no_tags_is_known_from_the_reply_that_gave_it(found):
    records = incidents.thinking(Writer(3), "Gedanken: {}\n\n", field="reasoning_content")
    [finding] = found(records, "resent-reasoning")
    assert finding["calls"] == 2


def test_a_model_that_asks_for_its_reasoning_back_may_have_it(found):
    records = incidents.thinking(Writer(3), "<think>{}</think>", model="MiniMax-M2")
    assert not found(records, "resent-reasoning")


def test_a_result_whose_call_the_server_holds_is_no_orphan(found):
    result = {"type": "function_call_output", "call_id": "call_1", "output": "ok"}
    request = {"model": "gpt-4o", "input": [result]}
    assert found([request], "orphaned-tool-result")
    for held in {"previous_response_id": "resp_1"}, {"conversation": "conv_1"}:
        assert not found([request | held], "orphaned-tool-result")


def test_a_tracer_that_logs_no_tool_calls_makes_no_orphans(found):
    records = incidents.windowed(Writer(3), kept=4)
    for record in records:
        for each in record["request"]["messages"]:
            each.pop("tool_calls", None)
    assert not found(in_dialect("langfuse", records), "orphaned-tool-result")


def test_escapes_that_were_not_billed_are_the_log_s_own(found):
    rows = incidents.russian_rows(Writer(3))
    record = openai(0, messages=[message("user", json.dumps(rows))])
    assert found([record], "wasteful-encoding")
    record["response"]["usage"] = {"prompt_tokens": 250, "completion_tokens": 2}
    assert not found([record], "wasteful-encoding")


def test_a_transcript_is_judged_too_and_gets_the_words_of_its_agent(found):
    escaped = [json.dumps(incidents.russian_rows(Writer(n)) * 20) for n in range(3)]
    [finding] = found(conversations.transcript(escaped), "wasteful-encoding")
    assert "MCP server" in finding["fix"]
    looping = conversations.transcript(["No such file."] * 8)
    for line in looping[1::2]:
        line["message"]["content"][0]["input"] = {"path": "a.txt"}
    [finding] = found(looping, "agent-loop")
    assert finding["fix"].startswith("Interrupt the agent")


@pytest.mark.parametrize(
    ("rule", "shape", "kept"),
    [("repeated-calls", "timeouts", [0, 1, 4, 5]), ("repeated-side-call", "title", None)],
)
def test_the_saving_is_the_cost_of_the_calls_that_go(cli, log, found, rule, shape, kept):
    def cost(records):
        return cli("scan", log(records), "--format", "json").json["totals"]["cost_usd"]

    records = FAULTS[rule][shape](Writer(3))
    kept = kept or [n for n in range(len(records)) if n % 2 == 0 or n % 10 == 1]
    saved = sum(finding["saving_usd"] for finding in found(records, rule))
    assert saved == pytest.approx(cost(records) - cost([records[n] for n in kept]))


def test_a_stopped_loop_costs_what_a_run_of_two_steps_does(cli, log, found):
    def run(times):
        return incidents.repeating(lambda _: ("ls", {}, "a.txt " * 50), times=times)(Writer(3))

    long, short = (cli("scan", log(run(n)), "--format", "json").json["totals"] for n in (9, 2))
    [finding] = found(run(9), "agent-loop")
    assert "For 8 steps in a row" in finding["message"]
    assert finding["saving_usd"] == pytest.approx(long["cost_usd"] - short["cost_usd"], rel=0.02)
