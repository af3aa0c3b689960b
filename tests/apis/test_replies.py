import base64
import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit import apis
from ctxaudit.trace import Stop, Usage
from tests.apis.bodies import BODIES, SENT, blocks, read, text
from tests.apis.test_requests import JUNK, places

CHAT = apis.APIS["openai-chat"]
HEAD, TAIL = SENT[:9], SENT[9:]
OPENAI_USAGE = {
    "input_tokens": 30,
    "output_tokens": 5,
    "input_tokens_details": {"cached_tokens": 20},
}
CHAT_USAGE = {"prompt_tokens": 30, "completion_tokens": 5, "prompt_cache_hit_tokens": 20}
CLAUDE_USAGE = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 20}
GEMINI_USAGE = {"promptTokenCount": 30, "candidatesTokenCount": 5, "cachedContentTokenCount": 20}
BEDROCK_USAGE = {"inputTokens": 10, "outputTokens": 5, "cacheReadInputTokens": 20}

REPLIES = {
    "openai-chat": {
        "choices": [
            {"message": BODIES["openai-chat"]["messages"][3], "finish_reason": "tool_calls"}
        ],
        "usage": CHAT_USAGE,
    },
    "openai-responses": {
        "output": BODIES["openai-responses"]["input"][2:4],
        "status": "completed",
        "error": None,
        "usage": OPENAI_USAGE,
    },
    "anthropic": BODIES["anthropic"]["messages"][1]
    | {"stop_reason": "tool_use", "usage": CLAUDE_USAGE},
    "gemini": {
        "candidates": [{"content": BODIES["gemini"]["contents"][1], "finishReason": "STOP"}],
        "usageMetadata": GEMINI_USAGE,
    },
    "bedrock": {
        "output": {"message": BODIES["bedrock"]["messages"][1]},
        "stopReason": "tool_use",
        "usage": BEDROCK_USAGE,
    },
}


def chat(**delta):
    return {"choices": [{"index": 0, "delta": delta}]}


def claude(kind, index, **fields):
    return {"type": f"content_block_{kind}", "index": index, **fields}


def converse(index, **delta):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}


USE = {"type": "tool_use", "id": "c1", "name": "weather", "input": {}}
STREAMS = {
    "openai-chat": [
        chat(role="assistant", content="Let me"),
        chat(content=" look."),
        chat(
            tool_calls=[
                {"index": 0, "id": "c1", "function": {"name": "weather", "arguments": HEAD}}
            ]
        ),
        chat(content=None, tool_calls=[{"index": 0, "function": {"arguments": TAIL}}]),
        {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]},
        {"choices": [], "usage": CHAT_USAGE},
    ],
    "openai-responses": [
        {"type": "response.created", "response": {"status": "in_progress", "output": []}},
        {"type": "response.output_text.delta", "delta": "Let me look."},
        {"type": "response.completed", "response": REPLIES["openai-responses"]},
    ],
    "anthropic": [
        {"type": "message_start", "message": {"usage": CLAUDE_USAGE | {"output_tokens": 1}}},
        claude("start", 0, content_block=text("")),
        claude("delta", 0, delta=text("Let me", "text_delta")),
        claude("delta", 0, delta=text(" look.", "text_delta")),
        claude("start", 1, content_block=USE),
        claude("delta", 1, delta={"partial_json": HEAD}),
        claude("delta", 1, delta={"partial_json": TAIL}),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"output_tokens": 5},
        },
    ],
    "gemini": [
        {"candidates": [{"content": {"parts": [{"text": "Let me"}]}}]},
        {"candidates": [{"content": {"parts": [{"text": " look."}]}}]},
        {"candidates": [{"content": {"parts": BODIES["gemini"]["contents"][1]["parts"][1:]}}]},
        {"candidates": [{"content": {"parts": [{"text": ""}]}, "finishReason": "STOP"}]},
        {"usageMetadata": GEMINI_USAGE},
    ],
    "bedrock": [
        converse(0, text="Let me"),
        converse(0, text=" look."),
        {
            "contentBlockStart": {
                "contentBlockIndex": 1,
                "start": {"toolUse": {"toolUseId": "c1", "name": "weather"}},
            }
        },
        converse(1, toolUse={"input": HEAD}),
        converse(1, toolUse={"input": TAIL}),
        {"messageStop": {"stopReason": "tool_use"}},
        {"metadata": {"usage": BEDROCK_USAGE}},
    ],
}


def sse(events):
    return (
        "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\r\n\r\n"
    )


@pytest.mark.parametrize("api", BODIES)
def test_a_reply_has_the_digests_of_the_message_resent(api):
    call = read(BODIES[api], REPLIES[api])
    assert [b.digest for b in call.reply.blocks] == [b.digest for b in blocks(call.messages)[2:4]]
    assert (call.reply.stop, call.usage) == (Stop.TOOL, Usage(30, 5, 20))


@pytest.mark.parametrize("api", BODIES)
@pytest.mark.parametrize("form", [list, sse, json.dumps])
def test_a_stream_equals_the_whole_reply_whatever_the_request(api, form):
    events = deepcopy(STREAMS[api])
    whole = apis.read_response(apis.APIS[api], REPLIES[api], 200)
    assert apis.read_response(CHAT, form(events), 200) == whole
    assert events == STREAMS[api]


def test_bedrock_wraps_a_models_own_events():
    encoded = [base64.b64encode(json.dumps(event).encode()) for event in STREAMS["anthropic"]]
    chunks = [{"chunk": {"bytes": data.decode()}} for data in encoded]
    assert apis.read_response(CHAT, chunks, 200).usage == Usage(30, 5, 20)


STEPS = [
    {"type": "compaction", "input_tokens": 900, "output_tokens": 50},
    {"type": "message", "input_tokens": 60, "output_tokens": 5},
]


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 30}, Usage(30)),
        ({"prompt_tokens": 30, "cache_read_input_tokens": 20}, Usage(30, read=20)),
        ({"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 45}, Usage(30, 15)),
        (CLAUDE_USAGE | {"input_tokens": 30, "total_tokens": 35}, Usage(30, 5, 20)),
        (
            STEPS[1] | {"iterations": STEPS},
            Usage(960, 55, context=60, side_steps=((None, Usage(900, 50)),)),
        ),
        (
            {"total_input_tokens": 30, "total_output_tokens": 5, "total_thought_tokens": 7},
            Usage(30, 12, 0, reasoning=7),
        ),
        (GEMINI_USAGE | {"thoughtsTokenCount": 7}, Usage(30, 12, 20, reasoning=7)),
        (
            {"inputTokens": 1, "cacheWriteInputTokens": 9}
            | {"cacheDetails": [{"ttl": "1h", "inputTokens": 6}]},
            Usage(10, write=9, long_write=6),
        ),
        ({"total_tokens": 3}, None),
    ],
)
def test_usage_is_read_by_its_shape(usage, expected):
    assert apis.read_usage(usage) == expected


@pytest.mark.parametrize(
    ("response", "status", "error"),
    [
        ({"error": {"code": "too_long", "message": "Too\nlong."}}, 400, "too_long: Too long."),
        ({"type": "error", "error": {"type": "overloaded"}}, None, "overloaded"),
        ([{"error": {"code": 400, "status": "INVALID", "message": "No."}}], 400, "INVALID: No."),
        ({"message": "Input is too long."}, 400, "Input is too long."),
        (sse([{"type": "error", "code": "too_long", "message": "No."}]), 200, "too_long: No."),
        (None, 529, "HTTP 529"),
        ({}, 500, "HTTP 500"),
    ],
)
def test_errors(response, status, error):
    assert apis.read_response(CHAT, response, status).error == error


def test_a_stream_that_breaks_off_was_not_rejected():
    reply = apis.read_response(CHAT, [*STREAMS["anthropic"][:3], {"type": "error"}], 200)
    assert (reply.error, reply.stop, reply.usage.input) == (None, Stop.OTHER, 30)


@pytest.mark.parametrize(("created", "time"), [(1_790_000_000, 1_790_000_000), (1234567890, None)])
def test_only_a_believable_time_is_taken(created, time):
    assert apis.read_response(CHAT, {"choices": [], "created": created}, None).time == time


@pytest.mark.parametrize("response", ['{"answer": 42}', "[1, 2]", "It is.", "id: 7, data: none"])
def test_a_bare_answer_is_the_replys_text(response):
    assert [part.text for part in apis.read_response(CHAT, response, None).parts] == [response]


@settings(max_examples=300)
@given(st.sampled_from([*REPLIES.values(), *STREAMS.values()]), st.data())
def test_a_damaged_reply_is_read_or_refused(reply, data):
    reply = deepcopy(reply)
    node, key = data.draw(st.sampled_from(list(places(reply))))
    node[key] = data.draw(JUNK)
    with suppress(apis.Unreadable):
        usage = read(BODIES["openai-chat"], reply).usage
        assert usage is None or usage.input >= 0
