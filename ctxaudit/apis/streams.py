"""A stream's events, put together as the reply that would have come whole."""

import json
import re
from base64 import b64decode
from collections import defaultdict
from typing import Any

from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import as_object, get

# Fields that arrive in pieces. Any other is sent whole, and its last value holds.
_GROWING = frozenset(
    {"content", "refusal", "reasoning", "reasoning_content", "arguments", "summary"}
    | {"text", "thinking", "signature", "partial_json", "input"}
)
_SSE = re.compile(r"\s*(?:(?:event|id|retry)?:.*\n\s*)*data: ?[{\[]")
_CONVERSE_EVENTS = frozenset({"messageStart", "contentBlockDelta", "messageStop", "metadata"})


def is_sse(text: str) -> bool:
    return _SSE.match(text) is not None


def sse_data(stream: bytes) -> list[str]:
    """The data of each event that ended."""
    from httpx2 import EventSource, Request, Response  # slow to import

    headers = {"content-type": "text/event-stream"}
    whole = Response(200, headers=headers, content=stream, request=Request("POST", "/"))
    return [event.data for event in EventSource(whole, max_event_size=None)]


def sse_events(text: str) -> list[Any]:
    """Without "[DONE]", or an event that was cut short."""
    return list(map(as_object, sse_data(f"{text}\n\n".encode(errors="replace"))))


def assemble(events: list[Any]) -> Json:
    events = [_unwrapped(event) for event in events if isinstance(event, dict)]
    kinds = {get(event, "type", str) for event in events}
    keys = {key for event in events for key in event}
    if "choices" in keys:
        body = _chat(events)
    elif any(kind.startswith("response.") for kind in kinds):
        body = _responses(events)
    elif kinds & {"message_start", "content_block_start", "message_delta"}:
        body = _anthropic(events)
    elif keys & {"candidates", "usageMetadata", "usage_metadata"}:
        body = _gemini(events)
    elif "event_type" in keys:
        body = _interaction(events)
    elif keys >= {"message", "done"}:
        body = _ollama(events)
    elif keys & _CONVERSE_EVENTS:
        body = _converse(events)
    else:
        body = {}
    for event in events:
        if event.get("error") or event.get("type") == "error":
            body["error"] = event.get("error") or event
    return body


def _unwrapped(event: Json) -> Json:
    """Bedrock's invoke endpoint wraps each of the model's events in base64."""
    chunk = get(event, "chunk", dict) or event
    return dict(json.loads(b64decode(chunk["bytes"]))) if "bytes" in chunk else event


def _grow(whole: Json, delta: Json) -> None:
    for key, value in delta.items():
        known = whole.get(key)
        if isinstance(value, dict):
            whole[key] = known = known or {}
            _grow(known, value)
        elif key in _GROWING and known and isinstance(value, str | list):
            whole[key] = _joined(known, value)
        elif value or known is None:
            whole[key] = value


def _joined(first: Any, second: Any) -> Any:
    """Mistral sends reasoning as a list of blocks, then the answer as text."""
    if type(first) is type(second):
        return first + second
    if isinstance(first, str):
        return [{"type": "text", "text": first}, *second]
    said = first[-1].get("text")
    return [
        *(first if said is None else first[:-1]),
        {"type": "text", "text": (said or "") + second},
    ]


def _latest(events: list[Json]) -> Json:
    return {key: value for event in events for key, value in event.items() if value}


def _chat(events: list[Json]) -> Json:
    message: Json = {}
    lists: dict[str, dict[Any, Json]] = {"tool_calls": {}, "reasoning_details": {}}
    choices = [c for event in events for c in get(event, "choices", list) if not c.get("index")]
    for choice in choices:
        delta = get(choice, "delta", dict) or get(choice, "message", dict)
        _grow(message, {key: value for key, value in delta.items() if key not in lists})
        for key, entries in lists.items():
            for entry in get(delta, key, list):
                kind = entry.get("type") if key == "reasoning_details" else None
                _grow(entries.setdefault((entry.get("index", entry.get("id")), kind), {}), entry)
    message |= {key: list(entries.values()) for key, entries in lists.items() if entries}
    return _latest(events) | {"choices": [_latest(choices) | {"message": message}]}


def _responses(events: list[Json]) -> Json:
    body = _latest([get(event, "response", dict) for event in events])
    done = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return body | {"output": body.get("output") or done}


def _anthropic(events: list[Json]) -> Json:
    body: Json = {}
    blocks: dict[int, Json] = defaultdict(dict)
    for event in events:
        delta = get(event, "delta", dict)
        match event.get("type"):
            case "message_start":
                _grow(body, event["message"])
            case "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                _grow(blocks[event["index"]], {k: v for k, v in delta.items() if k != "type"})
            case "message_delta":
                _grow(body, delta | {"usage": get(event, "usage", dict)})
    for block in blocks.values():
        if sent := block.pop("partial_json", None):
            block["input"] = as_object(sent) or sent
    return body | {"content": list(blocks.values()) or body.get("content") or []}


def _gemini(events: list[Json]) -> Json:
    candidates = [c for e in events for c in get(e, "candidates", list) if not c.get("index")]
    pieces: list[Json] = []
    for candidate in candidates:
        for piece in get(get(candidate, "content", dict), "parts", list):
            last = pieces[-1] if pieces else {}
            if "text" in piece and "text" in last and piece.get("thought") == last.get("thought"):
                _grow(last, piece)
            elif piece != {"text": ""}:
                pieces.append(dict(piece))
    return _latest(events) | {"candidates": [_latest(candidates) | {"content": {"parts": pieces}}]}


def _interaction(events: list[Json]) -> Json:
    steps: dict[int, Json] = defaultdict(dict)
    for event in events:
        delta = {key: value for key, value in get(event, "delta", dict).items() if key != "type"}
        if "step" in event:
            steps[event["index"]] = event["step"] | {"arguments": ""}
        elif "text" in delta or "content" in delta:  # of the answer, or of a thought's summary
            key, piece = ("content", delta) if "text" in delta else ("summary", delta["content"])
            pieces = steps[event["index"]].get(key) or [{"type": "text", "text": ""}]
            grown = pieces[-1] | {"text": get(pieces[-1], "text", str) + get(piece, "text", str)}
            steps[event["index"]][key] = [*pieces[:-1], grown]
        elif delta:
            _grow(steps[event["index"]], delta)
    body = _latest([get(event, "interaction", dict) for event in events])
    for start in (event for event in events if "step" in event):
        sent = steps[start["index"]].pop("arguments")
        if arguments := as_object(sent) or sent or start["step"].get("arguments"):
            steps[start["index"]]["arguments"] = arguments
    return body | {"steps": body.get("steps") or list(steps.values())}


def _ollama(events: list[Json]) -> Json:
    message: Json = {}
    for event in events:
        _grow(message, get(event, "message", dict))
    return _latest(events) | {"message": message, "done": True}


def _converse(events: list[Json]) -> Json:
    body: Json = {}
    blocks: dict[int, Json] = defaultdict(dict)
    for event in events:
        body |= get(event, "messageStop", dict) | get(event, "metadata", dict)
        if step := event.get("contentBlockStart") or event.get("contentBlockDelta"):
            _grow(
                blocks[step.get("contentBlockIndex")], step.get("start") or get(step, "delta", dict)
            )
    for block in blocks.values():
        if use := block.get("toolUse"):
            use["input"] = as_object(get(use, "input", str)) or use.get("input") or {}
        if (reasoning := block.get("reasoningContent")) and "redactedContent" not in reasoning:
            block["reasoningContent"] = {"reasoningText": reasoning}
    return body | {"output": {"message": {"content": list(filter(None, blocks.values()))}}}
