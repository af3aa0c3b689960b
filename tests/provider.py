"""A mock of OpenAI, Anthropic and Gemini on loopback, real enough for their SDKs.

    with Provider() as provider:
        subprocess.run(command, env=provider.environment())

`provider.seen` lists the requests. Set `provider.answer` to a function from a `Seen` to a `Reply`
to change what comes back.
"""

import json
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

TEXT = "Hello there."


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A dict is sent as JSON, bytes as they are, and any other iterable chunk by chunk."""

    body: dict | bytes | Iterable[bytes]
    status: int = 200
    headers: dict = field(default_factory=dict)


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def answer(seen):
    """Says `TEXT` in the format of the path. Its usage is made up: four bytes a token."""
    path, tokens = seen.path.partition("?")[0], len(seen.body) // 4
    formats = {"/completions": _chat, "/responses": _responses, "/messages": _messages}
    for ending, build in {**formats, "enerateContent": _gemini}.items():
        if seen.method == "POST" and path.endswith(ending):
            whole, chunks = build(seen.json.get("model"), tokens)
            return Reply(chunks if seen.json.get("stream") or ":stream" in path else whole)
    return Reply({"object": "list", "data": []})


def _chat(model, tokens):
    head = {"id": f"chatcmpl-{uuid4().hex}", "object": "chat.completion", "model": model}
    usage = {"prompt_tokens": tokens, "completion_tokens": 3, "total_tokens": tokens + 3}
    message = {"role": "assistant", "content": TEXT}
    choice = {"index": 0, "finish_reason": "stop"}
    chunk = head | {"object": "chat.completion.chunk"}
    return head | {"choices": [choice | {"message": message}], "usage": usage}, [
        event(chunk | {"choices": [{"index": 0, "delta": message}]}),
        event(chunk | {"choices": [choice | {"delta": {}}], "usage": usage}),
        b"data: [DONE]\n\n",
    ]


def _responses(model, tokens):
    head = {"id": f"resp_{uuid4().hex}", "object": "response", "model": model, "output": []}
    content = [{"type": "output_text", "text": TEXT, "annotations": []}]
    whole = head | {
        "status": "completed",
        "output": [{"type": "message", "id": "msg_1", "role": "assistant", "content": content}],
        "usage": {"input_tokens": tokens, "output_tokens": 3, "total_tokens": tokens + 3},
    }
    return whole, [
        event({"type": "response.created", "response": head}),
        event({"type": "response.output_text.delta", "delta": TEXT}),
        event({"type": "response.completed", "response": whole}),
    ]


def _messages(model, tokens):
    head = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    head["usage"] = {"input_tokens": tokens, "output_tokens": 3}
    stop, block = {"stop_reason": "end_turn"}, {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": TEXT}
    return head | stop | {"content": [block | {"text": TEXT}]}, [
        event({"type": "message_start", "message": head | {"content": []}}),
        event({"type": "content_block_start", "index": 0, "content_block": block}),
        event({"type": "content_block_delta", "index": 0, "delta": delta}),
        event({"type": "content_block_stop", "index": 0}),
        event({"type": "message_delta", "delta": stop, "usage": {"output_tokens": 3}}),
        event({"type": "message_stop"}),
    ]


def _gemini(_model, tokens):
    content = {"role": "model", "parts": [{"text": TEXT}]}
    whole = {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 3},
    }
    return whole, [event(whole).replace(b"\n", b"\r\n")]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.command, self.path, self.headers, body)
        self.server.seen.append(seen)
        reply = self.server.answer(seen)
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        if isinstance(body, bytes):
            headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        else:
            headers = {"Content-Type": "text/event-stream"}
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        self.answer = answer

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self):
        """This process's environment, with every SDK aimed here and no real key or proxy."""
        vendors = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_")
        return {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(vendors) and not name.upper().endswith("_PROXY")
        } | {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "OPENAI_API_KEY": "mock-key-for-openai",
            "ANTHROPIC_API_KEY": "mock-key-for-anthropic",
            "GEMINI_API_KEY": "mock-key-for-gemini",
        }
