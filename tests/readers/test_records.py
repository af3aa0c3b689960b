"""The record contract, field mappings, text prompts, and entries that go wrong."""

import copy
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from ctxaudit import readers
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers import routing
from ctxaudit.readers.interface import Producer, Record, Transcript
from ctxaudit.readers.values import epoch_seconds
from ctxaudit.trace import Gap, Passage, Usage
from tests.readers.samples import SYSTEM, content, conversation, jsonl, lines, read, record

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
EPOCH = int(NOON.timestamp())


@pytest.mark.parametrize(
    "value",
    [
        *(EPOCH * unit for unit in (1, 1.0, 10**3, 10**6, 10**9)),
        *(str(EPOCH * unit) for unit in (1, 1.0, 10**9)),
        "2026-06-01T12:00:00Z",
        "2026-06-01T14:00:00.000000000+02:00",
        "2026-06-01 12:00:00,000",
        "2026-06-01 12:00:00 UTC",
        "Mon, 01 Jun 2026 12:00:00 GMT",
        NOON,
    ],
)
def test_times(value):
    assert epoch_seconds(value) == EPOCH


@pytest.mark.parametrize("value", [None, True, "", "soon", 0, -1, 1e30, float("nan"), [], "²"])
def test_what_is_not_a_time(value):
    assert epoch_seconds(value) is None


def test_every_field_of_a_record():
    retrieved = [{"text": "a", "score": "0.5", "id": 7}, {"text": "b", "distance": 0.25}, "c"]
    fields = {"session_id": 12, "prompt_id": "faq", "estimated_tokens": 90, "correct": False}
    [call] = read(record(0, url="https://example.test/v1", retrieved=retrieved, **fields)).calls
    assert (call.file, call.line, call.host) == ("<records>", 1, "example.test")
    assert (call.session, call.prompt, call.estimate, call.correct) == ("12", "faq", 90, False)
    assert call.retrieved == (Passage("a", 0.5, "7"), Passage("b", -0.25), Passage("c"))
    assert (call.time, call.usage.input) == (1_780_000_000, 100)


def test_records_in_memory_may_hold_python_values():
    circular = record(1)
    circular["self"] = circular
    reading = read(record(0, timestamp=NOON), circular, record(2)["request"])
    assert [call.time for call in reading.calls] == [EPOCH, None]
    assert lines(reading.skipped) == [2]


def test_a_call_does_not_depend_on_those_read_before_it():
    passage = "Refunds reach the original card within five working days of the return. " * 3
    plain = record(0)
    plain["request"]["messages"][1]["content"] = f"{passage} When is my refund due?"
    scored = plain | {"retrieved": [{"text": passage, "score": 0.9}]}
    alone = content(read(plain)) + content(read(scored))
    assert content(read(plain, scored)) == alone
    assert content(read(scored, plain)) == alone[::-1]


def test_calls_pair_with_their_records_even_on_one_line(tmp_path):
    path = tmp_path / "calls.json"
    path.write_text(json.dumps([record(0), {"request": {"messages": 3}}, {}, record(1)]))
    found = [astuple(item) for item in readers.outcomes([path], Settings()) if item.call]
    assert [entry.value for entry, _, _ in found] == [record(0), record(1)]
    assert [each.time for _, each, _ in found] == [call.time for call in read(path).calls]


def test_a_transcript_takes_its_bookkeeping_and_outlives_its_bad_lines(log, monkeypatch):
    seen = []

    class Steps(Transcript):
        def add(self, line, value):
            if "step" in value:
                self.records.append(Record(record(1 // value["step"])["request"], line=line))
            seen.append(line)

    transcript = Producer("steps", lambda value: "step" in value, Steps, whole_file=True)
    monkeypatch.setattr(routing, "PRODUCERS", [transcript, *routing.PRODUCERS])
    values = [{"a": 1}, {"step": 1}, {"step": 0}, record(0), {"b": 2}, {"step": "x"}, {"step": 2}]
    reading = read(log(values))
    assert (sorted(lines(reading.calls)), lines(reading.skipped)) == ([2, 4, 7], [3, 6])
    assert seen == [1, 2, 5, 7]


def test_an_unknown_input_format_names_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'records'"):
        read(record(0), input_format="record")


def test_an_input_format_takes_what_it_would_not_recognise():
    assert read({"input": "Hello"}, model="gpt-4o").calls == []
    assert len(read({"input": "Hello"}, model="gpt-4o", input_format="records").calls) == 1


FIELDS = {
    "timestamp": "at",
    "model": "llm.name",
    "system": "llm.rules",
    "messages": "llm.turns",
    "reply": "answers.0.text",
    "input_tokens": "usage.tokens.in",
    "cache_read_tokens": "usage.cached",
}


@pytest.mark.parametrize(
    ("model", "api"), [("gpt-4o", "openai-chat"), ("claude-sonnet-4-5", "anthropic")]
)
@pytest.mark.parametrize("turns", ["Hello", '[{"role": "user", "content": "Hello"}]'])
def test_a_home_made_log_is_read_through_its_fields(model, api, turns):
    line = {
        "at": "2026-06-01 12:00",
        "llm": {"name": model, "rules": SYSTEM, "turns": turns},
        "answers": [{"text": "Hi"}],
        "usage": json.dumps({"tokens.in": "120", "cached": 100}),
    }
    call, other = read(line, record(0), fields=FIELDS).calls
    assert (call.api, call.model, call.time) == (api, model, EPOCH)
    texts = call.system.block.text, call.messages.block.text, call.reply.blocks[0].text
    assert texts == (SYSTEM, "Hello", "Hi")
    assert call.usage == Usage(120, read=100)
    assert call.gaps == {Gap.TOOLS, Gap.MARKERS, Gap.LIMIT, Gap.OPTIONS}
    assert other.producer == "records"


def test_a_mapped_ledger_has_usage_and_no_prompt():
    line = {"llm": {"name": "gpt-4o"}, "usage": {"tokens": {"in": 20}, "cached": 100}}
    [call] = read(line, fields=FIELDS).calls
    assert call.usage == Usage(120, read=100)
    assert Gap.PROMPT in call.gaps


def test_mapping_can_just_rename():
    original = record(0)
    renamed = {"req": original["request"], "res": original["response"], "ts": original["timestamp"]}
    mapped = read(renamed, fields={"request": "req", "response": "res", "timestamp": "ts"})
    assert [call._replace(producer="records") for call in content(mapped)] == content(
        read(original)
    )
    [bare] = read(original["request"] | {"ts": EPOCH}, fields={"timestamp": "ts"}).calls
    assert (bare.time, bare.options.output_limit, bare.gaps) == (EPOCH, 100, frozenset())


@pytest.mark.parametrize("model", ["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro"])
def test_a_text_file_is_a_system_prompt(tmp_path, model):
    path = tmp_path / "prompt.md"
    text = f'# Role\n{SYSTEM}\nAn example:\n{{"input": "Hi", "output": "Hello"}}\n'
    path.write_text(text, newline="\r\n")
    reading = read(path, model=model)
    [call] = reading.calls
    assert (call.system.block.text, call.model, reading.skipped) == (text, model, [])
    assert Gap.SYSTEM not in call.gaps and Gap.LIMIT in call.gaps
    assert "--model" in read(path).skipped[0].reason


def test_a_text_file_of_records_is_a_log(tmp_path):
    path = tmp_path / "calls.txt"
    path.write_text("Starting\n" + jsonl([record(0)]))
    assert lines(read(path, model="gpt-4o").calls) == [2]
    assert lines(read(path, model="gpt-4o", input_format="text").calls) == [1]


TOOL = {"name": "find", "description": "Finds an order.", "parameters": {"type": "object"}}
VALID = [
    record(0, retrieved=[{"text": SYSTEM, "score": 1}], url="https://example.test", status=200),
    list(conversation("a", 2))[-1],
    {"model": "gpt-5", "input": "Hi", "tools": [{"type": "function"} | TOOL]},
    {"model": "gemini-2.5-pro", "contents": [{"role": "user", "parts": [{"text": "Hi"}]}]},
    {"modelId": "nova", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]},
]
ODD = [None, True, -1, 10**30, 1.5, float("inf"), "", "\ud800", "{", [], [None], [[]], {}, {"a": 1}]


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@st.composite
def mutants(draw):
    value = copy.deepcopy(draw(st.sampled_from(VALID)))
    for _ in range(draw(st.integers(1, 3))):
        holder, key = draw(st.sampled_from(list(places(value)) or [({0: 0}, 0)]))
        if draw(st.booleans()):
            holder[key] = copy.deepcopy(draw(st.sampled_from(ODD)))
        else:
            del holder[key]
    return value


@settings(max_examples=60)
@given(st.lists(mutants(), min_size=1, max_size=5))
def test_a_mutated_record_is_read_or_skipped(values):
    reading = read(*values, record(0))
    lost = [skip for skip in reading.skipped if not skip.reason.startswith("only its reply")]
    assert sorted(lines(reading.calls + lost)) == list(range(1, len(values) + 2))
    assert reading.calls[-1].line == len(values) + 1


def test_a_bare_body_with_its_reply_and_time_beside_it():
    logged = record(1)
    [call] = read(logged.pop("request") | logged).calls
    assert (astuple(call.usage)[:2], call.time) == ((100, 7), logged["timestamp"])


def test_usage_beside_a_reply_counts_only_if_the_reply_has_none():
    beside = {"usage": {"prompt_tokens": 60}}
    calls = read(record(1, **beside), record(2, response="Today.", **beside)).calls
    assert [call.usage.input for call in calls] == [100, 60]


@pytest.mark.parametrize(
    "odd", ["internal", 3, {"include": True}, {"prompt_tokens": 5, "prompt_tokens_details": 1}]
)
def test_an_odd_value_for_usage_is_ignored(odd):
    reading = read(record(1, response="Today.", usage=odd))
    assert (reading.skipped, reading.calls[0].usage) == ([], None)


def test_the_arguments_of_googles_sdk():
    tools = [{"function_declarations": [{"name": "tide"}]}]
    config = {"system_instruction": SYSTEM, "max_output_tokens": 9, "tools": tools}
    in_python = config | {"tools": ["<function tide>"], "response_schema": "<class 'Tide'>"}
    bodies = [
        {"model": "gemini-2.5-pro", "contents": "Hi", "config": c} for c in (config, in_python)
    ]
    seen = [(len(c.system), len(c.tools), c.options.output_limit) for c in read(*bodies).calls]
    assert seen == [(1, 1, 9), (1, 0, 9)]
