"""Which wire format an exchange is in, and for which model."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from ctxaudit.apis.api import Json, Unreadable
from ctxaudit.apis.fields import word
from ctxaudit.apis.registry import APIS, Api

CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK, INTERACTIONS = APIS

_ENDPOINTS = {
    CHAT: r"/chat/completions$|/api/chat$",
    RESPONSES: r"/responses(/compact)?$",
    ANTHROPIC: r"/v1/messages$|/anthropic/models/",
    GEMINI: r":(stream)?generateContent$",
    BEDROCK: r"/converse(-stream)?$",
    INTERACTIONS: r"/interactions$",
}
_NOT_GENERATION = {
    "counts tokens": r"count[-_]?tokens(:rawPredict)?$|/input_tokens$|/tokenize$",
    "asks for embeddings": r"/embed(dings)?$|embedContents?$",
    "ranks or moderates text": r"/(rerank|moderations)$",
    "is for images or audio": r"/(images|audio)/\w+$",
    "manages stored data": r"/(cachedContents|files|batches|conversations)$",
}
_NOT_A_CHAT_MODEL = re.compile("embed|moderation|rerank|^tts-|-tts$")
_MODEL_IN_URL = re.compile(
    r"/model/(.+)/(?:converse|invoke|count-tokens)|/models/([^:]+):|/deployments/([^/]+)/"
)
_OWN_KEYS = {
    BEDROCK: {"inferenceConfig", "toolConfig", "additionalModelRequestFields", "schemaVersion"},
    ANTHROPIC: {"anthropic_version", "stop_sequences", "output_config", "mcp_servers"},
    CHAT: {"max_completion_tokens", "response_format", "functions", "stream_options"}
    | {"reasoning_effort", "parallel_tool_calls", "prompt_cache_key", "prompt_cache_options"},
}
_INTERACTIONS_KEYS = {"system_instruction", "generation_config", "previous_interaction_id"}
_BLOCK_TYPES = {
    **dict.fromkeys(("tool_use", "tool_result", "image", "document", "search_result"), ANTHROPIC),
    **dict.fromkeys(("image_url", "input_audio", "file"), CHAT),
}


def detect(request: Json | None, response: object, url: str | None, model: str | None) -> Api:
    """The wire format of an exchange. Raises `Unreadable` if it is no generation request."""
    found = _by_url(url) if url else None
    if request is not None:
        if "input" in request and _is_interaction(request, found or reply_format(response)):
            return APIS[INTERACTIONS]
        found = _by_prompt(request, model) or _of_messages(request, found)
    return APIS[found or reply_format(response) or _by_model(model or "")]


def model_of(request: Json | None, url: str | None) -> str | None:
    """The model that the body names, or else the URL."""
    named = request and (word(request, "model") or word(request, "modelId"))
    return named.removeprefix("models/") if named else _model_in(url) if url else None


def reply_format(body: object) -> str | None:
    if not isinstance(body, dict):
        return None
    if "choices" in body:
        return CHAT
    if "status" in body and isinstance(body.get("steps", body.get("outputs")), list):
        return INTERACTIONS
    if not body.keys().isdisjoint(("candidates", "usageMetadata", "usage_metadata")):
        return GEMINI if "content" not in body and "output" not in body else _by_output(body)
    return _by_output(body)


def _by_output(body: Json) -> str | None:
    output = body.get("output")
    if isinstance(output, list):
        return RESPONSES
    if isinstance(output, dict) or "stopReason" in body:
        return BEDROCK
    return ANTHROPIC if "stop_reason" in body or isinstance(body.get("content"), list) else None


@lru_cache(1024)
def _model_in(url: str) -> str | None:
    found = _MODEL_IN_URL.search(url.partition("?")[0])
    return unquote(found[found.lastindex or 0]) if found else None


@lru_cache(1024)
def _by_url(url: str) -> str | None:
    path = url.partition("?")[0].rstrip("/")
    for purpose, pattern in _NOT_GENERATION.items():
        if re.search(pattern, path, re.IGNORECASE):
            raise Unreadable(f"not a generation request: it {purpose}")
    return next((n for n, end in _ENDPOINTS.items() if re.search(end, path, re.IGNORECASE)), None)


def _is_interaction(request: Json, otherwise_shown: str | None) -> bool:
    """Responses keeps its prompt in `input` too."""
    if otherwise_shown == INTERACTIONS or not _INTERACTIONS_KEYS.isdisjoint(request):
        return True
    return any(step.get("type") == "user_input" for step in _objects(request["input"], 1))


def _by_prompt(request: Json, model: str | None) -> str | None:
    """Three formats keep their prompt in `messages`; the others have a key of their own."""
    if "messages" in request:
        return None
    if "encoding_format" in request or _NOT_A_CHAT_MODEL.search(model or ""):
        raise Unreadable("not a generation request: its model does not write text")
    if "contents" in request:
        return GEMINI
    stored = isinstance(request.get("prompt"), dict)
    if stored or not request.keys().isdisjoint(("input", "previous_response_id", "conversation")):
        return RESPONSES
    raise Unreadable("not a chat request: it has no `messages`, `input` or `contents`")


def _of_messages(request: Json, by_url: str | None) -> str | None:
    if by_url in (CHAT, ANTHROPIC, BEDROCK):
        return by_url
    for name, keys in _OWN_KEYS.items():
        if not keys.isdisjoint(request):
            return name
    for tool in _objects(request.get("tools"), 1):
        if "function" in tool or "input_schema" in tool:
            return CHAT if "function" in tool else ANTHROPIC
    # A few messages from either end, so that a long history costs no more than a short one.
    for message in _objects(request["messages"], 3):
        if found := _by_message(message):
            return found
    if request.get("system"):
        return _by_message({"content": request["system"]}) or ANTHROPIC
    first = _objects(request["messages"], 1)
    return CHAT if first and first[0].get("role") == "system" else None


def _by_message(message: Json) -> str | None:
    if message.get("role") in ("tool", "function", "developer") or "tool_calls" in message:
        return CHAT
    for block in _objects(message.get("content"), 2):
        if "type" not in block:
            return BEDROCK
        if found := _BLOCK_TYPES.get(word(block, "type") or ""):
            return found
    return None


def _objects(nodes: Any, count: int) -> list[Json]:
    if not isinstance(nodes, list):
        return []
    ends = nodes if len(nodes) <= 2 * count else nodes[:count] + nodes[-count:]
    return [node for node in ends if isinstance(node, dict)]


def _by_model(model: str) -> str:
    """A router's `anthropic/claude-...` is sent in the Chat format."""
    return ANTHROPIC if "claude" in model and not model.startswith("anthropic/") else CHAT
