"""Moving what changes must leave a prompt that means what it did."""

import json
from pathlib import Path

import pytest

from tests import cache_faults as faults
from tests.traffic import Writer, message, moment, openai

RULES = Writer(7).prose(1500)


@pytest.fixture
def fixed(cli, log):
    def run(records):
        cli("fix", log(records), "--select", "dynamic-prefix", "--output", "fixed.jsonl")
        return json.loads(Path("fixed.jsonl").read_text().splitlines()[-1])["request"]

    return run


def asked(turn):
    writer = Writer(1)
    return [openai(20 * n, messages=[message("user", turn(writer.prose(60)))]) for n in range(8)]


@pytest.mark.parametrize(
    ("opening", "closing"), [('"""', '"""'), ("```text", "```"), ("<mail>", "</mail>")]
)
def test_fences_go_with_their_text_and_the_cue_stays_last(fixed, opening, closing):
    records = asked(
        lambda mail: f"The mail follows.\n{opening}\n{mail}\n{closing}\n{RULES}\nAnswer:"
    )
    first, last = (part["text"] for part in fixed(records)["messages"][0]["content"])
    assert RULES in first
    assert opening in last.splitlines()[:2] and last.splitlines()[-2:] == [closing, "Answer:"]


@pytest.mark.parametrize("indent", [None, 2])
def test_json_stays_json(fixed, indent):
    records = asked(lambda mail: json.dumps({"mail": mail, "rules": RULES}, indent=indent))
    before = json.loads(records[-1]["request"]["messages"][0]["content"])
    after = json.loads(fixed(records)["messages"][0]["content"])
    assert (after, list(after)) == (before, ["rules", "mail"])


def chat_behind(opening):
    records = faults.claude_chat(Writer(1))
    for n, record in enumerate(records):
        block = record["request"]["system"][0]
        block["text"] = f"{opening(n)}\n{block['text']}"
    return records


def test_a_prefill_stays_last(fixed):
    records = chat_behind(lambda n: f"Time: {moment(25 * n)}")
    for record in records:
        record["request"]["messages"].append(message("assistant", "{"))
    *_, question, prefill = fixed(records)["messages"]
    assert prefill == message("assistant", "{")
    assert question["content"][-1]["text"].startswith("Time:")


def test_orders_leave_the_system_prompt_only_with_unsafe(fixed):
    records = chat_behind(lambda n: f"Refunds must not exceed ${n}0 today.")
    assert fixed(records) == records[-1]["request"]
