"""OpenAI Responses."""

from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response, Sections, Terms
from ctxaudit.apis.fields import Malformed, dumps, each, get, joined, number, role_of, word
from ctxaudit.apis.formats import chat, openai
from ctxaudit.apis.outcome import answer
from ctxaudit.trace import Kind, Options, Part

name = "openai-responses"
terms = Terms(
    title="OpenAI Responses",
    tools="tools",
    system="input",
    messages="input",
    limit="max_output_tokens",
    marker='"prompt_cache_breakpoint": {"mode": "explicit"}',
    long_lifetime='"prompt_cache_options": {"ttl": "12h"}',
    defer='"defer_loading": true, with a {"type": "tool_search"} tool',
)

_RESULTS = ("function_call_output", "custom_tool_call_output", "computer_call_output")
_HELD_BY_SERVER = ("item_reference", "web_search_call", "file_search_call", "mcp_list_tools")
# A request with no other keys has few options to look for.
_PLAIN_KEYS = frozenset(
    {"model", "input", "instructions", "tools", "reasoning", "max_output_tokens", "stream"}
)


def sections(body: Json, host: str) -> Sections:
    items = [body["input"]] if isinstance(body.get("input"), str) else get(body, "input", list)
    if not items and not any(map(body.get, ("prompt", "previous_response_id", "conversation"))):
        raise Malformed(".input", "is missing or empty")
    continues = word(body, "previous_response_id")
    count = 0 if continues else openai.leading_system(items)  # stored history comes first
    instructions = get(body, "instructions", str)
    opening = [instructions, *items[:count]] if instructions else items[:count]
    return Sections(get(body, "tools", list), opening, items[count:], continues)


def tool(item: Any) -> list[Part]:
    if item.get("type") != "namespace":
        return chat.tool(item)
    space = get(item, "name", str)
    heading = parts.other(item | {"tools": None}, "", "namespace", space)
    return [heading, *(part._replace(ref=space) for part in each(item, "tools", chat.tool))]


def system(item: Any) -> list[Part]:
    return [parts.text(item, "system")] if isinstance(item, str) else message(item)


def message(item: Any) -> list[Part]:
    if isinstance(item, str):
        return [parts.text(item, "user")]
    kind = word(item, "type") or ("item_reference" if item.keys() == {"id"} else "message")
    ref = get(item, "call_id", str)
    if kind == "message":
        role = role_of(item, openai.ROLES)
        found = openai.content(item, "content", role) or parts.blank(".content", role)
    elif kind in ("function_call", "custom_tool_call"):
        arguments = item.get("arguments", item.get("input"))
        found = [parts.tool_call(get(item, "name", str), arguments, ref)]
    elif kind in _RESULTS:
        found = openai.content(item, "output", "tool", ref) or parts.blank(".output", "tool", ref)
    elif kind == "reasoning":
        content = joined(item, "content")
        # The ciphertext differs between a stream's events; the id does not.
        seal = get(item, "id", str) or get(item, "encrypted_content", str)
        length = len(get(item, "encrypted_content", str))
        shown = content or joined(item, "summary")
        found = [parts.thinking(shown, seal if length or not content else "", length=length)]
    elif kind == "additional_tools" and item.get("tools"):
        found = [part._replace(role="system") for part in each(item, "tools", tool)]
    elif kind == "tool_search_output" and item.get("tools"):
        loaded = each(item, "tools", tool)
        found = [_loading(part, ref) for part in loaded]
    else:
        role = "tool" if kind.endswith("_output") else "assistant"
        found = [parts.other(item, role, kind, ref, unseen=kind in _HELD_BY_SERVER)]
    return parts.marked(found, item)


def _loading(definition: Part, ref: str) -> Part:
    kind = Kind.TOOL_REFERENCE if definition.kind is Kind.TOOL else Kind.OTHER
    return definition._replace(kind=kind, role="tool", ref=ref, deferred=False)


def options(body: Json) -> Options:
    if body.keys() <= _PLAIN_KEYS and get(body, "reasoning", dict).keys() <= {"effort"}:
        effort = word(get(body, "reasoning", dict), "effort")
        limit, has_instructions = number(body, "max_output_tokens"), bool(body.get("instructions"))
        return Options(limit, effort=effort, instructions=has_instructions)
    text, reasoning = get(body, "text", dict), get(body, "reasoning", dict)
    wanted = get(text, "format", dict)
    thinking = {key: reasoning[key] for key in ("context", "mode") if word(reasoning, key, "auto")}
    is_pro = thinking.get("mode") == "pro"  # bills input of its own, over several passes
    return openai.options(
        body,
        output_limit=number(body, "max_output_tokens"),
        thinking=dumps(thinking) if thinking else None,
        effort=word(reasoning, "effort"),
        verbosity=word(text, "verbosity", "medium"),
        output_format=parts.output_format(word(wanted, "type"), wanted),
        instructions=bool(body.get("instructions")),
        server_edits=body.get("truncation") == "auto" or bool(body.get("context_management")),
        server_state=bool(body.get("prompt") or body.get("conversation")) or is_pro,
    )


def response(body: Json) -> Response:
    reason = word(get(body, "incomplete_details", dict), "reason") or word(body, "status")
    return answer(body, each(body, "output", _opened, placed=False), reason)


def _opened(item: Json) -> list[Part]:
    first, *rest = message({"role": "assistant"} | item if "content" in item else item)
    return [first._replace(opens=True), *rest]
