"""Gemini Interactions."""

from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response, Sections, Terms
from ctxaudit.apis.fields import dumps, each, get, joined, listed, number, word
from ctxaudit.apis.formats import chat
from ctxaudit.apis.media import media, media_type
from ctxaudit.apis.outcome import answer, tier_of
from ctxaudit.trace import Options, Part

name = "gemini-interactions"
terms = Terms(
    title="Gemini Interactions",
    tools="tools",
    system="system_instruction",
    messages="input",
    limit="generation_config.max_output_tokens",
    marker=None,
    long_lifetime=None,
    defer=None,
)

_MEDIA = "image", "audio", "video", "document"
_ROLES = {"user_input": "user", "model_output": "assistant", "system_input": "system"}

tool = chat.tool


def sections(body: Json, host: str) -> Sections:
    opening = listed(get(body, "system_instruction", str))
    continues = word(body, "previous_interaction_id")
    return Sections(get(body, "tools", list), opening, listed(body.get("input")), continues)


def system(item: Any) -> list[Part]:
    return _content(item, "system")


def as_step(item: Any) -> Any:
    """The input may also be a text, or the contents of one turn."""
    if isinstance(item, str):
        item = {"type": "text", "text": item}
    is_content = item.get("type") in ("text", *_MEDIA)
    return {"type": "user_input", "content": [item]} if is_content else item


def message(item: Any) -> list[Part]:
    if isinstance(item, str) or not (item.get("type") in _ROLES or "role" in item):
        return _content(item, "user")
    # Earlier versions of the API have turns with a role, where later ones have steps.
    role = _ROLES.get(item.get("type")) or ("user" if item["role"] == "user" else "assistant")
    return each(item, "content", lambda node: _content(node, role)) or parts.blank(".content", role)


def _content(node: Any, role: str, ref: str = "", called: str = "") -> list[Part]:
    if isinstance(node, str):
        return [parts.text(node, role, ref, called)]
    match kind := get(node, "type", str):
        case "text":
            return [parts.text(get(node, "text", str), role, ref, called)]
        case "thought":
            return [parts.thinking(joined(node, "summary"), get(node, "signature", str))]
        case "function_call":
            ref = get(node, "id", str)
            return [parts.tool_call(get(node, "name", str), node.get("arguments"), ref)]
        case "function_result":
            return _result(node)
        case _ if kind in _MEDIA:
            family = media_type(word(node, "mime_type") or kind)
            source = word(node, "data") or get(node, "uri", str)
            return [media(family, role, ref, source, word(node, "resolution"))]
        case _:  # a step of a tool that the server runs
            return [parts.other(node, "assistant", kind, unseen=True)]


def _result(node: Json) -> list[Part]:
    ref, called, result = get(node, "call_id", str), get(node, "name", str), node.get("result")
    if isinstance(result, dict):
        return [parts.text(dumps(result), "tool", ref, called)._replace(slot=".result")]
    found = each(node, "result", lambda inner: _content(inner, "tool", ref, called))
    return found or parts.blank(".result", "tool", ref, called)


def options(body: Json) -> Options:
    config = get(body, "generation_config", dict)
    wanted = body.get("response_format")
    schema = wanted.get("schema", wanted) if isinstance(wanted, dict) else {}
    is_json = schema.get("type") in ("object", "array")
    return Options(
        output_limit=number(config, "max_output_tokens"),
        tool_choice=word(config, "tool_choice", "validated") or "auto",
        effort=word(config, "thinking_level"),
        output_format=parts.output_format("json_schema" if is_json else None, {"schema": schema}),
        instructions=bool(body.get("system_instruction")),  # it is not stored with the history
        tier=tier_of(body, "service_tier"),
        server_state=bool(body.get("agent") or body.get("cached_content")),
    )


def response(body: Json) -> Response:
    said = each(body, "steps", _written)
    said = said or each(body, "outputs", lambda node: _content(node, "assistant"))
    status = word(body, "status")
    return answer(body, said, "max_tokens" if status == "incomplete" else status)


def _written(step: Json) -> list[Part]:
    """A stored interaction lists its input among its steps."""
    if step.get("type") in ("user_input", "system_input", "function_result"):
        return []
    first, *rest = message(step)
    return [first._replace(opens=True), *rest]
