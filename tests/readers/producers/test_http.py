import base64
import gzip
import json
import struct

import pytest
from msgspec.structs import astuple

from tests.readers.producers.wire import CHAT, CLAUDE, completion, message, texts

OPENAI = "https://api.openai.com/v1/chat/completions"


def entry(url=OPENAI, body=CHAT, content=None, status=200):
    return {
        "startedDateTime": "2026-09-21T10:00:00Z",
        "request": {"method": "POST", "url": url, "postData": {"text": json.dumps(body)}},
        "response": {"status": status, "content": content or {}},
    }


def archive(*entries):
    return {"log": {"entries": entries}}


def encoded(data):
    return base64.b64encode(data).decode()


REPLY = json.dumps(completion())
PACKED = gzip.compress(REPLY.encode(), mtime=0)


@pytest.mark.parametrize(
    "content",
    [
        {"text": REPLY},
        {"text": encoded(REPLY.encode()), "encoding": "base64"},
        {"text": json.dumps([encoded(PACKED[:9]), encoded(PACKED[9:])]), "encoding": "base64"},
        {"text": json.dumps([PACKED.hex()]), "_isBinary": True},
    ],
    ids=["text", "base64", "chunks", "hex"],
)
def test_har_bodies(calls_of, content):
    [call] = calls_of([archive(entry(content=content))])
    assert call.usage.input == 100


def test_other_traffic_is_neither_a_call_nor_skipped(calls_of):
    counting = entry("https://api.anthropic.com/v1/messages/count_tokens", CLAUDE)
    chat_app = entry("https://chat.example/rooms/1/messages", {"text": "Hello"})
    [call] = calls_of([archive(counting, chat_app, entry(OPENAI + "?key=secret", status=429))])
    assert call.rejected


def test_a_bad_exchange_is_skipped_alone(cli, log):
    path = log([archive(entry(body="cut"), {"response": {}}, entry())])
    report = cli("scan", path, "--format", "json").json
    assert report["totals"]["calls"] == 1
    assert len(report["skipped"]) == 2


def test_bedrock_event_stream(calls_of):
    def frame(kind, value):
        headers = b"\x0b:event-type\x07" + struct.pack(">H", len(kind)) + kind.encode()
        rest = headers + json.dumps(value).encode()
        return struct.pack(">III", len(rest) + 16, len(headers), 0) + rest + bytes(4)

    stream = frame("messageStart", {"role": "assistant"})
    stream += frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "Hi"}})
    stream += frame("metadata", {"usage": {"inputTokens": 9, "outputTokens": 2}})
    url = "https://bedrock-runtime.us-east-1.amazonaws.com/model/amazon.nova-pro-v1%3A0"
    body = {"messages": [{"role": "user", "content": [{"text": "Hello"}]}]}
    content = {"text": encoded(stream), "encoding": "base64"}
    [call] = calls_of([archive(entry(url + "/converse-stream", body, content))])
    assert (astuple(call.usage)[:2], texts(call.reply.blocks)) == ((9, 2), ["Hi"])


@pytest.mark.parametrize(
    ("headers", "user"),
    [
        ({"X-Claude-Code-Session-Id": "chat-1"}, None),
        ({}, json.dumps({"session_id": "chat-1"})),
        ({}, "user_ab_account_cd_session_chat-1"),
    ],
)
def test_claude_trace_sessions(calls_of, headers, user):
    request = {"timestamp": 1790000000, "url": "https://api.anthropic.com/v1/messages?beta=true"}
    request |= {"headers": headers, "body": CLAUDE | {"metadata": {"user_id": user}}}
    other = {"request": {"method": "GET", "url": "https://api.anthropic.com/api/hello"}}
    [call] = calls_of([other, {"request": request, "response": {"body": message()}}])
    assert (call.session, call.time, call.usage.input) == ("chat-1", 1790000000, 100)


def test_claude_trace_prefers_the_chunks_to_a_rewritten_reply(calls_of):
    chunk = {"choices": [{"delta": {"content": "Hi"}}], "usage": {"prompt_tokens": 7}}
    response = {"body": message(), "events": [{"event": "message", "data": chunk}]}
    [call] = calls_of([{"request": {"url": OPENAI, "body": CHAT}, "response": response}])
    assert call.usage.input == 7
