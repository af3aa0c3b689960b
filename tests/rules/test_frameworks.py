"""Shapes that application frameworks give their requests."""

import json

import pytest

from tests.traffic import Writer, claude, message, openai

TASK = "Find out why the refund is late."


@pytest.fixture
def writer():
    return Writer(5)


@pytest.fixture
def found(cli, log):
    def scan(records):
        findings = cli("scan", log(records), "--format", "json").json["findings"]
        return {finding["rule"]: finding for finding in findings if finding["severity"] != "info"}

    return scan


def text_agent(writer, sizes, label="Observation: "):
    history, records = [message("system", writer.prose(300)), message("user", TASK)], []
    for step, size in enumerate(sizes):
        reply = f"Thought: {writer.sentence()}\nAction: search\nAction Input: {writer.id()}"
        records.append(openai(5 * step, reply, messages=history))
        history += [message("assistant", reply), message("user", label + writer.prose(size))]
    return records


def examples(writer, count=12):
    sizes = [("user", 150), ("assistant", 80)] * count
    return [message(role, writer.prose(size)) for role, size in sizes]


def test_observations_are_steps_and_not_turns(found, writer):
    assert "unbounded-history" in found(text_agent(writer, [500] * 16, label=""))
    assert not found(text_agent(writer, [500] * 16))


def test_a_huge_observation_is_capped_and_the_task_stays(cli, log, found, writer, tmp_path):
    records = text_agent(writer, [200, 15_000, *[200] * 8])
    assert list(found(records)) == ["oversized-tool-result"]
    cli("fix", log(records), "--unsafe", "-o", "fixed.jsonl")
    fixed = [json.loads(line) for line in (tmp_path / "fixed.jsonl").read_text().splitlines()]
    assert all(record["request"]["messages"][1]["content"] == TASK for record in fixed)
    assert not found(fixed)


def test_a_repeated_observation_is_still_one_once_fixed(cli, log, writer, tmp_path):
    records = text_agent(writer, [0] * 5)
    page = f"Observation: {writer.prose(2000)}"
    for record in records:
        for observation in record["request"]["messages"][3::2]:
            observation["content"] = page
    cli("fix", log(records), "--unsafe", "-o", "fixed.jsonl")
    last = json.loads((tmp_path / "fixed.jsonl").read_text().splitlines()[-1])
    assert last["request"]["messages"][-1]["content"].startswith("Observation: [Repeats")


def test_a_first_message_is_a_turn_however_it_opens(cli, log):
    record = openai(0, messages=[message("user", "Observation: the door is locked.")])
    zones = cli("scan", log([record]), "--format", "json").json["zones"]
    assert zones["query"] > 0 == zones["tool_results"]


def test_examples_are_marked_though_some_calls_are_retried(cli, log, found, writer):
    shots, records = examples(writer), []
    for number in range(20):
        asked, reply = [*shots, message("user", writer.prose(100))], writer.prose(40)
        records.append(claude(20 * number, reply, system="Extract the order.", messages=asked))
        if number % 2:
            asked += [message("assistant", reply), message("user", "That is not valid. Try again.")]
            records.append(claude(20 * number + 5, system="Extract the order.", messages=asked))
    cost = cli("scan", log(records), "--format", "json").json["totals"]["cost_usd"]
    assert found(records)["missing-cache-marker"]["saving_usd"] > 0.7 * cost


def test_a_window_leaves_examples_alone(cli, log, writer):
    shots = examples(writer)
    records = [openai(n, messages=[*shots, message("user", writer.prose(30))]) for n in range(5)]
    result = cli("whatif", log(records), "--history", "window:2", "--format", "json").json
    assert result["after"]["input_tokens"] == result["before"]["input_tokens"]


def test_one_models_replies_reserve_nothing_on_another(found, writer):
    unlimited = {"max_completion_tokens": None, "messages": [message("user", "Hello.")]}
    long = openai(1, writer.prose(9000), model="o3", **unlimited)
    assert not found([openai(0, model="gpt-4", **unlimited), long])


def test_a_fix_speaks_the_api_of_its_evidence(found, writer):
    chatter = [claude(n, messages=[message("user", f"Hello {n}.")]) for n in range(3)]
    tight = openai(9, model="gpt-4", max_completion_tokens=None)
    tight["request"]["messages"] = [message("user", writer.prose(7700))]
    records = [record | {"prompt_id": "mixed"} for record in (*chatter, tight)]
    assert "max_completion_tokens" in found(records)["no-output-reservation"]["fix"]
