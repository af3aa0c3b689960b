"""Messages and tools as frameworks log them, rewritten in the Chat Completions format.

Covers the providers' own shapes, OpenTelemetry parts, LangChain objects and the Vercel AI SDK.
"""

from typing import Any

from ctxaudit.apis.fields import dumps
from ctxaudit.readers.interface import Json
from ctxaudit.readers.values import decoded, first, mapping, name, present

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call")
_RESULTS = (
    *("tool_call_response", "tool-result", "tool_result"),
    *("function_call_output", "custom_tool_call_output"),
)
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
_MEDIA = ("image", "audio", "video", "file", "document", "blob", "uri", "binary", "inline")
_IDS = ("call_id", "tool_use_id", "toolCallId", "toolUseId", "tool_call_id", "id")
_SCHEMAS = (
    *("parameters", "input_schema", "inputSchema/json", "inputSchema"),
    "parameters_json_schema",
)


def chat_messages(value: Any, role: str = "user") -> list[Json]:
    """`role` speaks whatever names no speaker."""
    if isinstance(value, dict):
        return _messages(_unwrapped(value), role)
    if not isinstance(value, list):
        return [{"role": role, "content": _text(value)}] if value else []
    if len(value) == 2 and isinstance(value[0], str) and value[0] in _ROLES:
        return chat_messages({"role": value[0], "content": value[1]})
    return [message for item in value for message in chat_messages(item, role)]


def chat_tools(value: Any) -> list[Json]:
    value = decoded(value)
    tools = []
    for tool in map(mapping, value if isinstance(value, list) else []):
        if declared := first(tool, "function_declarations", "functionDeclarations"):
            tools += chat_tools(declared)
        elif (function := mapping(first(tool, "function", "toolSpec")) or tool).get("name"):
            schema = decoded(first(function, *_SCHEMAS))
            fields = {key: function.get(key) for key in ("name", "description", "strict")}
            tools.append({"type": "function", "function": present(fields | {"parameters": schema})})
    return tools


def _unwrapped(message: Json) -> Json:
    """The message in a choice, a generation or one of LangChain's serialised objects."""
    if isinstance(message.get("message"), dict):
        return _unwrapped(message["message"])
    if "lc" in message:
        kind = message["id"][-1].removesuffix("Chunk").removesuffix("Message")
        return mapping(message.get("kwargs")) | {"type": kind}
    if isinstance(message.get("data"), dict) and message.get("type") in _ROLES:
        return message["data"] | {"type": message["type"]}  # type: ignore[no-any-return]
    return message


def _messages(message: Json, role: str) -> list[Json]:
    """Tool results become messages of their own, ahead of whatever else is said."""
    speaker = _ROLES.get(str(first(message, "role", "type")).lower())
    content = first(message, "parts", "content", "contents")
    if speaker is None and ("role" not in message or content is None):
        content = message
    role = speaker or role
    said: list[Json] = []
    results: list[Json] = []
    logged = first(message, "tool_calls", "toolCalls") or first(
        message, "additional_kwargs/tool_calls"
    )
    calls = [_call(call) for call in decoded(logged) or []]
    for part in content if isinstance(content, list) else [content]:
        if call := _tagged(part, _CALLS, "functionCall", "function_call", "toolUse"):
            calls += [] if logged else [_call(call)]
        elif result := _tagged(
            part, _RESULTS, "functionResponse", "function_response", "toolResult"
        ):
            results.append(_result(result))
        else:
            said += _spoken(part)
    if not (said or calls or (role == "tool" and not results)):
        return results
    rebuilt = {
        "role": "assistant" if calls else role,
        "content": _content(said),
        "tool_calls": calls or None,
        "tool_call_id": name(message.get("tool_call_id")),
    }
    return [*results, present(rebuilt)]


def _tagged(part: Any, types: tuple[str, ...], *keys: str) -> Json:
    """A part's fields, if its `type` or its one key says that it is of this kind."""
    if not isinstance(part, dict):
        return {}
    return part if part.get("type") in types else mapping(first(part, *keys))


def _call(call: Json) -> Json:
    function = mapping(call.get("function")) or call
    arguments = first(function, "arguments", "args", "input")
    return {
        "id": name(first(call, *_IDS)) or "",
        "type": "function",
        "function": {
            "name": name(first(function, "name", "toolName")) or "",
            "arguments": _text({} if arguments is None else arguments),
        },
    }


def _result(result: Json) -> Json:
    output = first(result, "response", "result", "output/value", "output", "content")
    parts = output if _are_parts(output) else [_text(output)]
    said = [piece for part in parts for piece in _spoken(part)]
    call_id = name(first(result, *_IDS)) or ""
    return {"role": "tool", "tool_call_id": call_id, "content": _content(said)}


def _spoken(part: Any) -> list[Json]:
    if not isinstance(part, dict):
        return [{"type": "text", "text": _text(part)}] if part not in (None, "") else []
    part = present(part)
    kind = str(part.get("type") or next(iter(part), ""))
    if not part or kind in (*_THOUGHTS, "reasoningContent", "cachePoint") or part.get("thought"):
        return []
    if any(medium in kind for medium in _MEDIA) and ("type" in part or len(part) == 1):
        return [_medium(kind, part)]
    text = first(part, "text", "content") if "text" in kind or "text" in part else part
    marker = {"cache_control": part["cache_control"]} if "cache_control" in part else {}
    return [piece | marker for piece in _spoken(_text(text))]


def _medium(kind: str, part: Json) -> Json:
    """Its data is never taken for text."""
    url = first(part, "image_url/url", "image_url", "image/image/url", "source/url", "url", "uri")
    data = first(part, "source/data", "inline_data/data", "inlineData/data", "data", "content")
    url = url or f"data:;base64,{data or ''}"
    described = f"{kind} {first(part, 'modality', 'mime_type', 'mediaType', f'{kind}/mime_type')}"
    if "image" not in described:
        return {"type": "file", "file": {"file_data": url}}
    detail = first(part, "image_url/detail", "detail")
    return {"type": "image_url", "image_url": present({"url": url, "detail": detail})}


def _content(parts: list[Json]) -> str | list[Json]:
    if len(parts) == 1 and parts[0].keys() == {"type", "text"}:
        return str(parts[0]["text"])
    return parts or ""


def parts_in(content: Any) -> Any:
    """Span attributes hold a list of parts as JSON. A user's own JSON stays text."""
    parts = decoded(content)
    return parts if _are_parts(parts) else content


def _are_parts(value: Any) -> bool:
    known = ("text", "input_text", "output_text", "image_url", *_CALLS, *_RESULTS, *_MEDIA)
    return (
        isinstance(value, list)
        and bool(value)
        and all(
            isinstance(part, dict)
            and (part.get("type") in (*known, *_THOUGHTS) or part.keys() == {"text"})
            for part in value
        )
    )


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return dumps(value)
