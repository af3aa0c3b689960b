"""Gemini Interactions, and Ollama's own replies."""

import json

import pytest
from msgspec.structs import astuple

from ctxaudit.apis import APIS, detect, read_response
from ctxaudit.trace import Kind, Stop

API = APIS["gemini-interactions"]
CALL = {"type": "function_call", "id": "c1", "name": "look", "arguments": {"page": 2}}
USAGE = {"total_input_tokens": 90, "total_output_tokens": 5, "total_thought_tokens": 7}


@pytest.mark.parametrize(
    ("more", "url", "name"),
    [
        ({}, "https://generativelanguage.googleapis.com/v1beta/interactions", API.name),
        ({"system_instruction": "Help."}, None, API.name),
        ({"previous_interaction_id": "i1"}, None, API.name),
        ({"input": [{"type": "user_input", "content": []}]}, None, API.name),
        ({"instructions": "Help."}, None, "openai-responses"),
    ],
)
def test_it_is_told_from_responses(more, url, name):
    assert detect({"input": "Hi"} | more, None, url, "gemini-3.5-flash").name == name


@pytest.mark.parametrize(
    ("item", "read"),
    [
        ("Hi", (Kind.TEXT, "user", "Hi", "")),
        ({"type": "text", "text": "Hi"}, (Kind.TEXT, "user", "Hi", "")),
        ({"role": "model", "content": "Hi"}, (Kind.TEXT, "assistant", "Hi", "")),
        (CALL, (Kind.TOOL_CALL, "assistant", '{"page":2}', "c1")),
        (
            {"type": "function_result", "call_id": "c1", "result": {"rows": 3}},
            (Kind.TOOL_RESULT, "tool", '{"rows":3}', "c1"),
        ),
        ({"type": "image", "uri": "files/1"}, (Kind.MEDIA, "user", "", "")),
    ],
)
def test_each_kind_of_input(item, read):
    (part,) = API.message(item)
    assert (part.kind, part.role, part.text, part.ref) == read


def test_a_stream_is_the_reply_that_would_have_come_whole():
    def delta(index, **fields):
        return {"event_type": "step.delta", "index": index, "delta": fields}

    head = {"id": "i1", "status": "requires_action", "usage": USAGE}
    events = [
        {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
        delta(0, type="text", text="One "),
        delta(0, type="text", text="moment."),
        {"event_type": "step.start", "index": 1, "step": CALL | {"arguments": {}}},
        delta(1, type="arguments_delta", arguments='{"page"'),
        delta(1, type="arguments_delta", arguments=": 2}"),
        {"event_type": "interaction.completed", "interaction": head},
    ]
    said = {"type": "model_output", "content": [{"type": "text", "text": "One moment."}]}
    whole = read_response(API, head | {"steps": [said, CALL]}, 200)
    assert read_response(API, events, 200) == whole
    assert (whole.stop, whole.usage.input, whole.usage.output) == (Stop.TOOL, 90, 12)


def test_ollamas_stream_of_lines():
    def line(words, done, **more):
        said = {"role": "assistant", "content": words}
        return json.dumps({"model": "qwen3:8b", "message": said, "done": done} | more) + "\n"

    end = {"done_reason": "length", "prompt_eval_count": 30, "eval_count": 2}
    stream = line("Hel", False) + line("lo", False) + line("", True, **end)
    reply = read_response(APIS["openai-chat"], stream, 200)
    assert (reply.parts[0].text, reply.stop, astuple(reply.usage)[:2]) == (
        "Hello",
        Stop.LIMIT,
        (30, 2),
    )
