"""OpenAI Chat Completions, and the hosts that imitate it."""

from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response, Sections, Terms
from ctxaudit.apis.fields import each, get, number, required, role_of, sorted_dumps, word
from ctxaudit.apis.formats import anthropic, openai
from ctxaudit.apis.media import media
from ctxaudit.apis.outcome import answer
from ctxaudit.trace import Kind, Options, Part

name = "openai-chat"
terms = Terms(
    title="OpenAI Chat Completions",
    tools="tools",
    system="messages",
    messages="messages",
    limit="max_completion_tokens",
    marker='"prompt_cache_breakpoint": {"mode": "explicit"}',
    long_lifetime=None,
    defer=None,
)

_EXTRAS = frozenset(
    {"tool_calls", "function_call", "refusal", "audio"}
    | {"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "thinking"}
)
# A request with no other keys has no option but its output limit.
_PLAIN_KEYS = frozenset(
    {"model", "messages", "tools", "max_completion_tokens", "max_tokens", "temperature", "stream"}
)


def sections(body: Json, host: str) -> Sections:
    messages = required(body, "messages", list)
    count = openai.leading_system(messages)
    tools = get(body, "tools", list) or get(body, "functions", list)
    return Sections(tools, messages[:count], messages[count:])


def tool(item: Any) -> list[Part]:
    kind = word(item, "type") or "function"
    if kind not in ("function", "custom"):
        return parts.marked([parts.builtin(item, kind)], item)
    inner = get(item, kind, dict) or item
    part = parts.function(inner, inner.get("parameters") or inner.get("input_schema"))
    return parts.marked(parts.marked([part], inner), item)


def message(item: Any) -> list[Part]:
    role, content = role_of(item, openai.ROLES), item.get("content")
    if len(item) == 2 and type(content) is str and role != "tool":  # nearly every message
        return [Part(Kind.TEXT, role, content, "", "", ".content", True)]
    speaker = get(item, "name", str)
    ref = get(item, "tool_call_id", str) or speaker if role == "tool" else ""
    found = openai.content(item, "content", role, ref, speaker)
    if "images" in item and role == "user":  # Ollama's own API
        found += each(item, "images", lambda data: [media("image", role, ref, data)])
    if role == "assistant" and not _EXTRAS.isdisjoint(item):
        said = [part for part in found if part.text or part.kind is not Kind.TEXT]
        found = _reasoning(item) + said + _actions(item)
    return parts.marked(found or parts.blank(".content", role, ref, speaker), item)


system = message


def _reasoning(item: Json) -> list[Part]:
    """Hosts give the same reasoning under several keys: the fullest one counts."""
    return (
        each(item, "thinking_blocks", lambda node: anthropic.block(node, "assistant"))
        or each(item, "reasoning_details", _reasoning_detail)
        or each(item, "reasoning_content", _plain_reasoning)
        or each(item, "reasoning", _plain_reasoning)
        or each(item, "thinking", _plain_reasoning)
    )


def _reasoning_detail(node: Json) -> list[Part]:
    content = get(node, "text", str) or get(node, "summary", str)
    seal = get(node, "signature", str) or get(node, "data", str)
    return [parts.thinking(content, seal, signed=get(node, "format", str).startswith("anthropic"))]


def _plain_reasoning(node: Any) -> list[Part]:
    return [parts.thinking(node)] if node and isinstance(node, str) else []


def _actions(item: Json) -> list[Part]:
    found = each(item, "tool_calls", _tool_call) + each(item, "function_call", _function_call)
    if word(item, "refusal"):
        found += openai.content(item, "refusal", "assistant")
    if audio := get(item, "audio", dict):
        found.append(media("audio", "assistant", "", get(audio, "id", str))._replace(slot=".audio"))
    return found


def _tool_call(node: Json) -> list[Part]:
    inner = get(node, "function", dict) or get(node, "custom", dict) or node
    arguments = inner.get("arguments", inner.get("input"))
    part = parts.tool_call(get(inner, "name", str), arguments, get(node, "id", str))
    return parts.marked([part], node)


def _function_call(node: Json) -> list[Part]:
    """The older form has no id: its result names the function."""
    called = get(node, "name", str)
    return [parts.tool_call(called, node.get("arguments"), called)] if called else []


def options(body: Json) -> Options:
    limit = number(body, "max_completion_tokens", "max_tokens")
    if body.keys() <= _PLAIN_KEYS:
        return Options(limit)
    local = body["options"] if isinstance(body.get("options"), dict) else {}  # Ollama's own API
    wanted, reasoning = get(body, "response_format", dict), get(body, "reasoning", dict)
    budget = {key: reasoning[key] for key in ("enabled", "max_tokens") if key in reasoning}
    thinking = get(body, "thinking", dict) or budget
    return openai.options(
        body,
        output_limit=limit or number(local, "num_predict"),
        window=number(local, "num_ctx"),
        thinking=sorted_dumps(thinking) if thinking else None,
        effort=word(body, "reasoning_effort") or word(reasoning, "effort"),
        verbosity=word(body, "verbosity", "medium"),
        output_format=parts.output_format(
            word(wanted, "type"), get(wanted, "json_schema", dict) or wanted
        ),
        server_edits=bool(body.get("transforms")),
        server_state=bool(body.get("preset")),
        choices=number(body, "n") or 1,
    )


def response(body: Json) -> Response:
    choice: Json = next(iter(get(body, "choices", list)), {})
    said = get(choice, "message", dict) or {"content": choice.get("text")}
    found = message(said | {"role": "assistant"}) if any(said.values()) else ()
    return answer(body, found, word(choice, "finish_reason"))
