"""One conversation in each wire format, and the means to read it as a call."""

import base64
import struct

from ctxaudit.catalog import Catalog
from ctxaudit.changes import Editor
from ctxaudit.config import Settings
from ctxaudit.readers.builder import CallBuilder
from ctxaudit.readers.interface import Record

CATALOG = Catalog(Settings())
EDITOR = Editor(CATALOG, "estimate")
SECTIONS = "tools", "system", "messages"

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 640, 480) + bytes(99))
PNG = PNG.decode()
SCHEMA = {"type": "object", "properties": {"zone": {"type": "string"}, "city": {"type": "string"}}}
ARGUMENTS = {"zone": "CET", "city": "Zürich"}
SENT = '{"zone":"CET","city":"Zürich"}'
NAMES = "weather", "clock", "atlas"
MARK = {"cache_control": {"type": "ephemeral"}}
POINT = {"cachePoint": {"type": "default"}}


def tool(name, key):
    return {"name": name, "description": f"Asks the {name}.", key: SCHEMA}


def text(words, kind="text"):
    return {"type": kind, "text": words}


BODIES = {
    "openai-chat": {
        "model": "gpt-5.6-sol",
        "seed": 7,
        "tools": [{"type": "function", "function": tool(name, "parameters")} for name in NAMES],
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "system", "content": [text("Use metric units.")]},
            {
                "role": "user",
                "content": [
                    text("Is it raining?"),
                    {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}},
                ],
            },
            {
                "role": "assistant",
                "content": "Let me look.",
                "tool_calls": [
                    {
                        "id": "c1",
                        "type": "function",
                        "function": {"name": "weather", "arguments": SENT},
                    }
                ],
            },
            {"role": "tool", "tool_call_id": "c1", "content": '{"rain":true}'},
            {"role": "assistant", "content": "It is.", "trace": "kept"},
            {"role": "user", "content": "Thanks."},
        ],
    },
    "openai-responses": {
        "model": "gpt-5.6-sol",
        "instructions": "Be brief.",
        "tools": [{"type": "function"} | tool(name, "parameters") for name in NAMES],
        "input": [
            {"role": "developer", "content": "Use metric units."},
            {
                "role": "user",
                "content": [
                    text("Is it raining?", "input_text"),
                    {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"},
                ],
            },
            {
                "type": "message",
                "role": "assistant",
                "content": [text("Let me look.", "output_text")],
            },
            {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": SENT},
            {"type": "function_call_output", "call_id": "c1", "output": '{"rain":true}'},
            {"role": "assistant", "content": "It is.", "trace": "kept"},
            {"role": "user", "content": "Thanks."},
        ],
    },
    "anthropic": {
        "model": "claude-sonnet-4-5",
        "max_tokens": 100,
        "tools": [tool(name, "input_schema") for name in NAMES],
        "system": [text("Be brief."), text("Use metric units.") | MARK],
        "messages": [
            {
                "role": "user",
                "content": [
                    text("Is it raining?"),
                    {"type": "image", "source": {"type": "base64", "data": PNG}},
                ],
            },
            {
                "role": "assistant",
                "content": [
                    text("Let me look."),
                    {"type": "tool_use", "id": "c1", "name": "weather", "input": ARGUMENTS},
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "c1", "content": '{"rain":true}'} | MARK
                ],
            },
            {"role": "assistant", "content": "It is.", "trace": "kept"},
            {"role": "user", "content": "Thanks."},
        ],
    },
    "gemini": {
        "model": "models/gemini-2.5-flash",
        "tools": [{"function_declarations": [tool(name, "parameters") for name in NAMES]}],
        "system_instruction": {"parts": [{"text": "Be brief."}, {"text": "Use metric units."}]},
        "contents": [
            {
                "parts": [
                    {"text": "Is it raining?"},
                    {"inline_data": {"mime_type": "image/png", "data": PNG}},
                ]
            },
            {
                "role": "model",
                "parts": [
                    {"text": "Let me look."},
                    {"functionCall": {"name": "weather", "args": ARGUMENTS}},
                ],
            },
            {
                "role": "user",
                "parts": [{"functionResponse": {"name": "weather", "response": {"rain": True}}}],
            },
            {"role": "model", "parts": [{"text": "It is."}], "trace": "kept"},
            {"role": "user", "parts": [{"text": "Thanks."}]},
        ],
    },
    "bedrock": {
        "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "toolConfig": {
            "tools": [
                {"toolSpec": tool(name, "inputSchema") | {"inputSchema": {"json": SCHEMA}}}
                for name in NAMES
            ]
        },
        "system": [{"text": "Be brief."}, POINT, {"text": "Use metric units."}],
        "messages": [
            {
                "role": "user",
                "content": [
                    {"text": "Is it raining?"},
                    POINT,
                    {"image": {"format": "png", "source": {"bytes": PNG}}},
                ],
            },
            {
                "role": "assistant",
                "content": [
                    {"text": "Let me look."},
                    {"toolUse": {"toolUseId": "c1", "name": "weather", "input": ARGUMENTS}},
                ],
            },
            {
                "role": "user",
                "content": [
                    {"toolResult": {"toolUseId": "c1", "content": [{"json": {"rain": True}}]}}
                ],
            },
            {"role": "assistant", "content": [{"text": "It is."}], "trace": "kept"},
            {"role": "user", "content": [{"text": "Thanks."}]},
        ],
    },
}


def read(body, response=None, **fields):
    builder = CallBuilder(CATALOG, "estimate", None)
    return builder.build(Record(body, response, line=1, **fields), "calls.jsonl")


def blocks(chain):
    return [link.block for link in chain.since(0)]
