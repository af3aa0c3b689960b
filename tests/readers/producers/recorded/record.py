"""Writes the logs in this folder with the real producers, against a server on loopback.

Each log holds the same four calls: OpenAI and Anthropic, whole and streamed.

    pip install openai anthropic vcrpy opentelemetry-sdk \\
        opentelemetry-exporter-otlp-proto-common openinference-instrumentation-{openai,anthropic} \\
        opentelemetry-instrumentation-{openai,anthropic}
    for name in vcr openinference openllmetry; do python record.py $name; done
"""

import gzip
import json
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import anthropic
import openai

HERE = Path(__file__).parent
SYSTEM = "You report the tides."
SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}}
TOOL = {"name": "tide", "description": "The next high tide."}
QUESTION = {"role": "user", "content": "When is high tide in Brest?"}


def openai_reply(streamed):
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    usage["prompt_tokens_details"] = {"cached_tokens": 40}
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1790000000, "model": "gpt-4o"}
    said = {"role": "assistant", "content": "At noon."}
    choice = {"index": 0, "finish_reason": "stop"}
    if not streamed:
        choices = [choice | {"message": said}]
        return head | {"object": "chat.completion", "choices": choices, "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [head | {"choices": [choice | {"delta": said}]}, head | {"choices": [], "usage": usage}]


def anthropic_reply(streamed):
    usage = {"input_tokens": 30, "output_tokens": 5}
    usage |= {"cache_read_input_tokens": 40, "cache_creation_input_tokens": 30}
    text = {"type": "text", "text": "At noon."}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": "claude-sonnet-4-5", "usage": usage}
    if not streamed:
        return message | {"content": [text], "stop_reason": "end_turn"}
    start = message | {"content": [], "usage": usage | {"output_tokens": 0}}
    return [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": text | {"text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": text | {"type": "text_delta"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def event(value):
    name = f"event: {value['type']}\n" if "type" in value else ""
    return f"{name}data: {json.dumps(value)}\n\n"


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        streamed = json.loads(self.rfile.read(int(self.headers["content-length"]))).get("stream")
        reply = (anthropic_reply if self.path.endswith("messages") else openai_reply)(streamed)
        self.send_response(200)
        if streamed:
            self.send_header("content-type", "text/event-stream")
            body = "".join(map(event, reply)).encode()
        else:
            self.send_header("content-type", "application/json")
            self.send_header("content-encoding", "gzip")
            body = gzip.compress(json.dumps(reply).encode())
        self.end_headers()
        self.wfile.write(body)


def make_calls():
    server = HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": "not-a-real-key"}

    create = openai.OpenAI(**settings).chat.completions.create
    call = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
    body = {"model": "gpt-4o", "max_tokens": 50}
    body["tools"] = [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}]
    body["messages"] = [
        {"role": "system", "content": SYSTEM},
        QUESTION,
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "12:00"},
    ]
    create(**body)
    list(create(**body, stream=True, stream_options={"include_usage": True}))

    create = anthropic.Anthropic(**settings).messages.create
    use = {"type": "tool_use", "id": "c1", "name": "tide", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "12:00"}
    body = {"model": "claude-sonnet-4-5", "max_tokens": 50}
    body["tools"] = [TOOL | {"input_schema": SCHEMA}]
    body["system"] = [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]
    body["messages"] = [
        QUESTION,
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [result]},
    ]
    create(**body)
    list(create(**body, stream=True))


def traced(*instrumentors):
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    for instrumentor in instrumentors:
        instrumentor().instrument(tracer_provider=provider)
    make_calls()
    return exporter.get_finished_spans()


def vcr():
    from vcr import use_cassette

    with use_cassette(HERE / "vcr.yaml", record_mode="all"):
        make_calls()


def openinference():
    """As the SDK's console exporter prints spans."""
    from openinference.instrumentation.anthropic import AnthropicInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor

    spans = traced(OpenAIInstrumentor, AnthropicInstrumentor)
    lines = (span.to_json(indent=None) + "\n" for span in spans)
    (HERE / "openinference.jsonl").write_text("".join(lines))


def openllmetry():
    """As OTLP JSON."""
    from google.protobuf.json_format import MessageToJson
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor
    from opentelemetry.instrumentation.openai import OpenAIInstrumentor

    spans = encode_spans(traced(OpenAIInstrumentor, AnthropicInstrumentor))
    (HERE / "openllmetry.json").write_text(MessageToJson(spans, indent=None) + "\n")


if __name__ == "__main__":
    {run.__name__: run for run in (vcr, openinference, openllmetry)}[sys.argv[1]]()
