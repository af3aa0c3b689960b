"""What OpenAI's two formats share: content parts, tool choice and cache settings."""

from collections.abc import Sequence
from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import each, get, joined, word
from ctxaudit.apis.formats import anthropic
from ctxaudit.apis.media import media, media_type
from ctxaudit.apis.outcome import BACKGROUND, tier_of
from ctxaudit.trace import FIVE_MINUTES, ONE_HOUR, TWELVE_HOURS, Options, Part

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_LIFETIMES = {"1h": ONE_HOUR, "12h": TWELVE_HOURS}  # Moonshot's longer one, and OpenAI's
TEXT_TYPES = ("text", "input_text", "output_text", "reasoning_text", "summary_text")


def leading_system(messages: Sequence[Any]) -> int:
    """How many system or developer messages come first."""
    for index, message in enumerate(messages):
        is_message = isinstance(message, dict) and "content" in message
        if not is_message or message.get("role") not in ("system", "developer"):
            return index
    return len(messages)


def content(node: Json, key: str, role: str, ref: str = "", name: str = "") -> list[Part]:
    return each(node, key, lambda piece: _piece(piece, role, ref, name))


def _piece(node: Any, role: str, ref: str, name: str) -> list[Part]:
    if isinstance(node, str):
        return [parts.text(node, role, ref, name)]
    kind = get(node, "type", str)
    if kind in TEXT_TYPES or (not kind and "text" in node):
        part = parts.text(get(node, "text", str), role, ref, name)
    elif kind == "refusal":
        part = parts.text(get(node, "refusal", str), role, ref, name)
    elif kind == "thinking" and isinstance(node.get("thinking"), list):  # Mistral
        part = parts.thinking(joined(node, "thinking"))
    elif kind in _MEDIA:
        part = _media(node, kind, role, ref)
    else:  # gateways pass Claude's blocks through
        return anthropic.block(node, role, ref)
    return parts.marked([part], node)


_MEDIA = {
    **dict.fromkeys(("image_url", "input_image", "computer_screenshot"), "image"),
    **dict.fromkeys(("input_audio", "audio_url"), "audio"),
    **dict.fromkeys(("video_url", "input_video"), "video"),
    **dict.fromkeys(("file", "input_file", "document_url"), "file"),
}
_SOURCES = ("url", "image_url", "data", "file_data", "file_url", "file_id")


def _media(node: Json, kind: str, role: str, ref: str) -> Part:
    inner = node.get(kind, node)
    fields = {"url": inner} if isinstance(inner, str) else inner
    source = next(filter(None, (word(fields, key) for key in _SOURCES)), "")
    family = media_type(get(fields, "filename", str)) if _MEDIA[kind] == "file" else _MEDIA[kind]
    return media(family, role, ref, source, word(fields, "detail", "auto"))


def tool_choice(choice: Any) -> str:
    if isinstance(choice, dict):
        named = choice.get("function") or choice.get("custom") or choice
        if name := word(named, "name"):
            return f"tool:{name}"
        if choice.get("type") == "allowed_tools":
            return tool_choice(choice.get("allowed_tools", choice).get("mode"))
        kind = word(choice, "type") or "auto"
        return kind if kind in ("auto", "none", "any") else f"tool:{kind}"
    return "any" if choice in ("required", "any") else "none" if choice == "none" else "auto"


def _allowed_tools(choice: Any) -> tuple[str, ...]:
    listed = get(choice.get("allowed_tools", choice), "tools", list) if type(choice) is dict else []
    return tuple(get(tool.get("function") or tool, "name", str) for tool in listed)


def options(body: Json, **own: Any) -> Options:
    cache = get(body, "prompt_cache_options", dict)
    # The other retention, "24h", is the default.
    retention = FIVE_MINUTES if word(body, "prompt_cache_retention", "24h") else None
    control = get(body, "cache_control", dict)
    window = word(get(body, "background_options", dict), "completion_window")
    return Options(
        tool_choice=tool_choice(body.get("tool_choice") or body.get("function_call")),
        allowed_tools=_allowed_tools(body.get("tool_choice")),
        parallel_tools=False if body.get("parallel_tool_calls") is False else None,
        cache_key=word(body, "prompt_cache_key") or word(body, "cache_salt"),
        auto_marker=parts.lifetime(control) if control else None,
        cache_lifetime=_LIFETIMES.get(word(cache, "ttl") or "", retention),
        explicit_cache=cache.get("mode") == "explicit",
        tier=BACKGROUND + window if window else tier_of(body, "service_tier"),
        **own,
    )
