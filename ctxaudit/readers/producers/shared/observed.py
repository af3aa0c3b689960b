"""A call as a tracing tool saw it: the request itself if that was kept, and otherwise rebuilt."""

import re
from typing import Any

from ctxaudit.readers.interface import Gap, Json, Record, Usage
from ctxaudit.readers.producers.shared.messages import chat_messages, chat_tools
from ctxaudit.readers.producers.shared.usage import best_usage, response_in, usage_in
from ctxaudit.readers.values import decoded, first, mapping, mappings, present, whole_number

_MESSAGES = ("messages", "contents", "input", "prompts", "prompt")
_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")
_TOOLS = ("tools", "functions", "toolConfig/tools")
_LIMITS = (
    *("max_tokens", "max_completion_tokens", "max_output_tokens"),
    *("maxTokens", "maxOutputTokens", "inferenceConfig/maxTokens"),
)
_OPTIONS = ("response_format", "reasoning_effort", "prompt_cache_key", "service_tier")
_WIRE_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_FRAMEWORK_KEYS = frozenset({"parts", "additional_kwargs", "toolCalls"})
_TRANSPORT = re.compile(r"header|query|api_?key|secret|_token$|credential", re.IGNORECASE)
_CUT_JSON = re.compile(r'\s*(\[\s*)*\{\s*"(role|messages|model|parts|lc|content)"')
_WITHHELD = ("__REDACTED__", "redacted-by-litellm")
_STOPS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("tool_calls", "tool_call", "tool-calls", "tool_use"), "tool_calls"),
    **dict.fromkeys(("length", "max_tokens"), "length"),
}
_ERROR_CHARACTERS = 300


def observed(
    prompt: Any, reply: Any, settings: Json, usage: Usage | None, error: Any, stop: Any = None
) -> Record:
    """`settings` are the rest of what is known of the request: tools, system prompt or limit."""
    prompt, reply = decoded(prompt), decoded(reply)
    request, gaps = (sent(prompt), set()) if is_request(prompt) else _rebuilt(prompt, settings)
    api = "openai-chat" if gaps else None
    response = reply if _is_response(reply) else completion(reply, stop)
    usage = best_usage(response, usage or _usage_beside(reply))
    if error and usage is None and response is None:
        response = failure(error)
    return Record(request, response, api, usage=usage, gaps=frozenset(gaps))


def is_request(value: Any) -> bool:
    """Whether these are the arguments of a provider's SDK, which are its request body."""
    if not (isinstance(value, dict) and isinstance(value.get("model"), str)):
        return False
    if isinstance(value.get("config"), dict):  # google-genai's, with its contents rewritten
        return False
    if not isinstance(value.get("messages"), list):
        return isinstance(value.get("input"), str | list)
    return all(
        isinstance(message, dict)
        and message.get("role") in _WIRE_ROLES
        and _FRAMEWORK_KEYS.isdisjoint(message)
        for message in value["messages"]
    )


def sent(arguments: Json) -> Json:
    """The body that an SDK sends for these arguments. Headers and keys are left behind."""
    body = present(arguments | mapping(arguments.get("extra_body")))
    return {
        key: value
        for key, value in body.items()
        if not (_TRANSPORT.search(key) or key == "extra_body" or _is_not_given(value))
    }


def failure(error: Any) -> Json:
    """A rejected call's reply. A traceback after the first line is dropped."""
    message = str(first(error, "message", "error_message") or error)
    return {"error": {"message": message.strip().partition("\n")[0][:_ERROR_CHARACTERS]}}


def _is_not_given(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(("NOT_GIVEN", "<openai.", "<anthropic."))


def _rebuilt(prompt: Any, settings: Json) -> tuple[Json | None, set[Gap]]:
    given = present(settings)
    if isinstance(prompt, dict) and "role" not in prompt and first(prompt, *_MESSAGES) is not None:
        given |= present(prompt) | present(prompt.get("config"))
        prompt = decoded(first(prompt, *_MESSAGES))
    if isinstance(prompt, str) and (_CUT_JSON.match(prompt) or prompt in _WITHHELD):
        return None, set()
    messages = chat_messages(prompt)
    if not messages or any(message["content"] in _WITHHELD for message in messages):
        return None, set()
    if messages[0]["role"] != "system":
        messages = chat_messages(first(given, *_SYSTEM), "system") + messages
    tools, limit = chat_tools(first(given, *_TOOLS)), whole_number(first(given, *_LIMITS))
    request = {key: given[key] for key in _OPTIONS if given.get(key)}
    request |= present({"messages": messages, "tools": tools or None, "max_tokens": limit or None})
    request |= present({key: given.get(key) for key in ("temperature", "seed")})
    gaps = {Gap.MARKERS, Gap.EXACT_TEXT, Gap.OPTIONS}
    if not _are_all_arguments(settings):
        shown = {Gap.SYSTEM: messages[0]["role"] == "system", Gap.TOOLS: tools, Gap.LIMIT: limit}
        gaps |= {gap for gap, value in shown.items() if not value}
    if given.get("previous_response_id"):
        gaps.add(Gap.CONTENT)
    return request, gaps


def _are_all_arguments(settings: Json) -> bool:
    """LangChain logs every argument for OpenAI's models, but only a selection for others."""
    return settings.get("_type") in ("openai-chat", "azure-openai-chat")


def _is_response(reply: Any) -> bool:
    if isinstance(reply, list):
        return response_in(reply).usage is not None
    shaped = first(reply, "choices", "candidates", "stop_reason", "stopReason")
    return shaped is not None or first(reply, "object") == "response"


def _usage_beside(reply: Any) -> Usage | None:
    generation = _generation(reply)
    for holder in (reply, first(generation, "message/kwargs", "message", "kwargs")):
        if usage := usage_in(first(holder, "usage_metadata")):
            return usage
    return usage_in(first(reply, "llm_output/token_usage", "llm_output/usage", "usage"))


def _generation(reply: Any) -> Json:
    """The first of LangChain's generations, or the reply's first message."""
    value = first(reply, "generations") or reply
    while isinstance(value, list) and value:
        value = value[0]
    return mapping(value)


def completion(reply: Any, stop: Any = None) -> Json | None:
    generation = _generation(reply)
    said = (
        generation if first(reply, "generations") else first(reply, "messages", "output") or reply
    )
    messages = [m for m in chat_messages(said, "assistant") if m["role"] == "assistant"]
    if not messages:
        return None
    content = "".join(_text_of(message["content"]) for message in messages)
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    about = first(generation, "message/kwargs/response_metadata", "response_metadata")
    stop = (
        stop
        or first(generation, "finish_reason", "generation_info/finish_reason")
        or first(about, "finish_reason", "stop_reason")
    )
    message = present({"role": "assistant", "content": content, "tool_calls": calls or None})
    return {
        "object": "chat.completion",
        "id": first(about, "id"),
        "model": first(about, "model_name", "model"),
        "service_tier": first(about, "service_tier"),
        "choices": [{"message": message, "finish_reason": _STOPS.get(str(stop).lower())}],
    }


def _text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in mappings(content))
