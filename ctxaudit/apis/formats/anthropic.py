"""Anthropic Messages: direct, on Bedrock's invoke endpoint and on Vertex."""

from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response, Sections, Terms
from ctxaudit.apis.fields import each, get, listed, number, required, role_of, sorted_dumps, word
from ctxaudit.apis.media import media, media_type
from ctxaudit.apis.outcome import answer, served_tier, tier_of
from ctxaudit.trace import Kind, Options, Part

name = "anthropic"
terms = Terms(
    title="Anthropic Messages",
    tools="tools",
    system="system",
    messages="messages",
    limit="max_tokens",
    marker='"cache_control": {"type": "ephemeral"}',
    long_lifetime='"ttl": "1h"',
    defer='"defer_loading": true, with the tool search tool',
)

ROLES = {role: role for role in ("user", "assistant", "system")}
# Any other refusal that comes before the output is free, though its usage is reported.
_BILLED_REFUSALS = "bio", "frontier_llm", "reasoning_extraction"
_BILLING_HEADER = "x-anthropic-billing-header:"
# A request with no other keys has no option but its output limit.
_PLAIN_KEYS = frozenset(
    {"model", "messages", "system", "tools", "max_tokens", "temperature", "stream", "metadata"}
)


def sections(body: Json, host: str) -> Sections:
    given = body.get("system")
    opening = listed(given) if isinstance(given, str | dict) else get(body, "system", list)
    # Anthropic's own endpoint strips the block that Claude Code puts first.
    if opening and host in ("", "api.anthropic.com") and _is_billing_header(opening[0]):
        opening = [{"type": "text", "text": ""}, *opening[1:]]
    return Sections(get(body, "tools", list), opening, required(body, "messages", list))


def _is_billing_header(item: Any) -> bool:
    return isinstance(item, dict) and get(item, "text", str).startswith(_BILLING_HEADER)


def tool(item: Any) -> list[Part]:
    if kind := word(item, "type", "custom", "function"):
        part = parts.builtin(item, word(item, "name") or kind)
    else:
        part = parts.function(item, item.get("input_schema"))
    return parts.marked([part], item)


def system(item: Any) -> list[Part]:
    found = block(item, "system")
    if isinstance(item, dict) and "text" in item:
        return [part._replace(slot=".text") for part in found]
    return found


def message(item: Any) -> list[Part]:
    role = role_of(item, ROLES)
    found = each(item, "content", lambda node: block(node, role))
    return parts.marked(found or parts.blank(".content", role), item)


def block(node: Any, role: str, ref: str = "") -> list[Part]:
    if isinstance(node, str):
        return [parts.text(node, role, ref)]
    match get(node, "type", str):
        case "text":
            found = [parts.text(get(node, "text", str), role, ref)]
        case "tool_use":
            found = [
                parts.tool_call(get(node, "name", str), node.get("input"), get(node, "id", str))
            ]
        case "tool_result":
            call = get(node, "tool_use_id", str)
            found = each(node, "content", lambda inner: block(inner, "tool", call))
            found = found or parts.blank(".content", "tool", call)
        case "thinking" | "redacted_thinking":
            seal = get(node, "signature", str) or get(node, "data", str)
            found = [parts.thinking(get(node, "thinking", str), seal, signed=True)]
        case "image":
            found = [media("image", role, ref, _data(get(node, "source", dict)))]
        case "document":
            found = [_document(node, role, ref)]
        case "search_result":
            title = get(node, "title", str) or get(node, "source", str)
            found = [Part(Kind.DOCUMENT, role, _texts(node), title, ref, unseen=is_cited(node))]
        case "tool_reference":
            found = [Part(Kind.TOOL_REFERENCE, role, "", get(node, "tool_name", str), ref)]
        case "tool_search_tool_result":
            found = [parts.other(node | {"content": None}, role, "tool_search_tool_result")]
            found += each(node, "content", lambda result: _references(result, role))
        case kind:
            found = [parts.other(node, role, kind, ref, unseen=kind == "container_upload")]
    return parts.marked(found, node)


def _references(result: Json, role: str) -> list[Part]:
    return each(result, "tool_references", lambda loaded: block(loaded, role))


def _document(node: Json, role: str, ref: str) -> Part:
    source = get(node, "source", dict)
    if source.get("type") not in ("text", "content"):
        return media(media_type(word(source, "media_type") or "pdf"), role, ref, _data(source))
    content = get(source, "data", str) or _texts(source)
    return Part(Kind.DOCUMENT, role, content, get(node, "title", str), ref, unseen=is_cited(node))


def is_cited(document: Json) -> bool:
    """Citations bring in a hidden prompt of several hundred tokens, and number each sentence."""
    return bool(get(document, "citations", dict).get("enabled"))


def _texts(node: Json) -> str:
    return "\n".join(part.text for part in each(node, "content", lambda one: block(one, "user")))


def _data(source: Json) -> str:
    return word(source, "data") or word(source, "url") or word(source, "file_id") or ""


def options(body: Json) -> Options:
    if body.keys() <= _PLAIN_KEYS:
        return Options(number(body, "max_tokens"))
    choice, control = get(body, "tool_choice", dict), get(body, "cache_control", dict)
    config = get(body, "output_config", dict)
    wanted = get(config, "format", dict) or get(body, "output_format", dict)
    edits = get(get(body, "context_management", dict), "edits", list)
    # `display` changes the reply alone.
    thinking = {k: v for k, v in get(body, "thinking", dict).items() if k != "display"}
    mode = word(choice, "type") or "auto"
    return Options(
        output_limit=number(body, "max_tokens"),
        tool_choice=f"tool:{get(choice, 'name', str)}" if mode == "tool" else mode,
        parallel_tools=False if choice.get("disable_parallel_tool_use") else None,
        thinking=sorted_dumps(thinking) if word(thinking, "type", "disabled") else None,
        effort=word(config, "effort"),
        output_format=parts.output_format(word(wanted, "type"), wanted),
        auto_marker=parts.lifetime(control) if control else None,
        tier=tier_of(body, "speed"),
        region=word(body, "inference_geo", "global"),
        # Claude Code always sends an edit that keeps all thinking, and so removes nothing.
        server_edits=bool(body.get("compaction")) or any(e.get("keep") != "all" for e in edits),
        server_state=bool(body.get("mcp_servers") or body.get("thread")),
    )


def response(body: Json) -> Response:
    usage = get(body, "usage", dict)
    said = each(body, "content", lambda node: block(node, "assistant"))
    reply = answer(body, said, word(body, "stop_reason"))
    if reply.usage and not said and body.get("stop_reason") == "refusal":
        is_billed = get(body, "stop_details", dict).get("category") in _BILLED_REFUSALS
        reply = reply if is_billed else reply._replace(usage=reply.usage._replace(cost=0))
    return reply._replace(
        tier=tier_of(usage, "speed", "service_tier") or served_tier(usage, "speed"),
        region=word(usage, "inference_geo", "global", "not_available"),
    )
