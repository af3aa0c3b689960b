"""Gemini generateContent, whose keys may be in camelCase or snake_case."""

import re
from functools import cache
from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response, Sections, Terms
from ctxaudit.apis.fields import (
    Malformed,
    dumps,
    each,
    get,
    listed,
    number,
    role_of,
    sorted_dumps,
    word,
)
from ctxaudit.apis.media import media, media_type
from ctxaudit.apis.outcome import answer, served_tier, tier_of
from ctxaudit.apis.usage import read_usage
from ctxaudit.trace import Options, Part

name = "gemini"
terms = Terms(
    title="Gemini generateContent",
    tools="tools",
    system="systemInstruction",
    messages="contents",
    limit="generationConfig.maxOutputTokens",
    marker=None,
    long_lifetime=None,
    defer=None,
)

_ROLES = {
    "user": "user",
    "model": "assistant",
    "assistant": "assistant",
    "system": "system",
    "function": "user",
    "tool": "user",
    "": "user",
}
_WIRE_KEYS = frozenset(
    {"generationConfig", "generation_config", "systemInstruction", "system_instruction", "tools"}
)
_DECLARED = "tools", "response_schema"


@cache
def _snake(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)


def spelled(node: Json, key: str) -> str:
    """A camelCase key as this node spells it."""
    snake = _snake(key)
    return snake if snake in node and (node[snake] is not None or key not in node) else key


def sdk_config(body: Json) -> Json | None:
    """The arguments of Google's SDKs hold all but the model and the contents in `config`."""
    if "config" not in body or not _WIRE_KEYS.isdisjoint(body):
        return None
    config = body["config"] or {}
    return config if isinstance(config, dict) else None


def path_to(body: Json, key: str) -> str:
    """The dotted path of a top-level field of the wire format, in this body."""
    config = sdk_config(body)
    if config is None:
        return spelled(body, key)
    return "config" if key == "generationConfig" else f"config.{spelled(config, key)}"


def _as_sent(body: Json) -> Json:
    config = sdk_config(body)
    if config is None:
        return body
    # A Python function or class is logged by its name, which does not show what was sent for it.
    config = {
        key: value
        for key, value in config.items()
        if key not in _DECLARED or all(isinstance(one, dict) for one in listed(value))
    }
    return config | {"contents": body.get("contents"), "generationConfig": config}


def _object(node: Json, key: str) -> Json:
    return get(node, spelled(node, key), dict)


def _word(node: Json, key: str) -> str:
    return word(node, spelled(node, key)) or ""


def sections(body: Json, host: str) -> Sections:
    if not isinstance(body.get("contents"), list | dict | str):
        raise Malformed(".contents", "is missing or is not a list")
    sent = _as_sent(body)
    given = sent.get(spelled(sent, "systemInstruction"))
    # One item that keeps its key, so that the slots give the path as it was spelled.
    opening = [{path_to(body, "systemInstruction"): given}] if given else []
    return Sections(listed(sent.get("tools")), opening, listed(body["contents"]))


def tool(item: Any) -> list[Part]:
    key = spelled(item, "functionDeclarations")
    others = [kind for kind, value in item.items() if kind != key and value is not None]
    builtins = [parts.builtin({k: item[k]}, k)._replace(slot=f".{k}") for k in others]
    return each(item, key, _declaration) + builtins


def _declaration(node: Json) -> list[Part]:
    return [parts.function(node, _object(node, "parametersJsonSchema") or node.get("parameters"))]


def system(item: Any) -> list[Part]:
    return each(item, next(iter(item)), lambda content: _content(content, "system"))


def message(item: Any) -> list[Part]:
    return _content(item, "user" if isinstance(item, str) else role_of(item, _ROLES))


def _content(node: Any, role: str) -> list[Part]:
    if isinstance(node, str) or "text" in node:
        return _piece(node, role)
    return each(node, "parts", lambda piece: _piece(piece, role)) or parts.blank(".parts", role)


def _piece(node: Any, role: str, ref: str = "") -> list[Part]:
    if isinstance(node, str):
        return [parts.text(node, role)]
    if call := _object(node, "functionCall"):
        # Clients make up ids when they resend a call, so its name is the steadier reference.
        called = get(call, "name", str)
        found = [parts.tool_call(called, call.get("args"), called)]
    elif _object(node, "functionResponse"):
        found = each(node, spelled(node, "functionResponse"), _result)
    elif data := _object(node, "inlineData") or _object(node, "fileData"):
        source = _word(data, "data") or _word(data, "fileUri")
        detail = _word(_object(node, "mediaResolution"), "level") or None
        found = [media(media_type(_word(data, "mimeType")), role, ref, source, detail)]
    elif node.get("text") is not None:
        content = get(node, "text", str)
        found = [parts.thinking(content) if node.get("thought") else parts.text(content, role)]
    else:
        shown = {k: v for k, v in node.items() if v and not k.startswith("thought")}
        found = [parts.other(shown, role, next(iter(shown))) if shown else parts.text("", role)]
    if _word(node, "thoughtSignature"):
        found[0] = found[0]._replace(unseen=True)
    return found


def _result(node: Json) -> list[Part]:
    called = get(node, "name", str)
    result = parts.text(dumps(node.get("response")), "tool", called, called)
    attached = each(node, "parts", lambda piece: _piece(piece, "tool", called))
    return [result._replace(slot=".response"), *attached]


def options(body: Json) -> Options:
    body = _as_sent(body)
    config = _object(body, "generationConfig")
    thinking = _object(config, "thinkingConfig")
    budget = thinking.get(spelled(thinking, "thinkingBudget"))
    schema = _object(config, "responseJsonSchema") or _object(config, "responseSchema")
    is_json = _word(config, "responseMimeType") == "application/json"
    calling = _object(_object(body, "toolConfig"), "functionCallingConfig")
    allowed = tuple(map(str, get(calling, spelled(calling, "allowedFunctionNames"), list)))
    kind = "json_schema" if schema else "json_object" if is_json else None
    return Options(
        output_limit=number(config, "maxOutputTokens", "max_output_tokens"),
        tool_choice=_tool_choice(_word(calling, "mode").lower(), allowed),
        allowed_tools=allowed,
        thinking=None if budget in (None, -1) else sorted_dumps({"budget_tokens": budget}),
        effort=_word(thinking, "thinkingLevel").lower() or None,
        output_format=parts.output_format(kind, {"schema": schema}),
        tier=tier_of(body, "serviceTier", "service_tier"),
        server_state=bool(_word(body, "cachedContent")),
        choices=number(config, "candidateCount", "candidate_count") or 1,
    )


def _tool_choice(mode: str, allowed: tuple[str, ...]) -> str:
    if mode == "any" and len(allowed) == 1:
        return f"tool:{allowed[0]}"
    return mode if mode in ("any", "none") else "auto"


def response(body: Json) -> Response:
    candidate: Json = next(iter(get(body, "candidates", list)), {})
    said = each(get(candidate, "content", dict), "parts", lambda piece: _piece(piece, "assistant"))
    usage = _object(body, "usageMetadata")
    return answer(body, said, _word(candidate, "finishReason"))._replace(
        id=_word(body, "responseId") or None,
        usage=read_usage(usage or body.get("usage")),
        model=_word(body, "modelVersion").removeprefix("models/") or None,
        tier=served_tier(usage, "serviceTier", "service_tier", "trafficType", "traffic_type"),
    )
