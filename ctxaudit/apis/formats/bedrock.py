"""Bedrock Converse, and the Nova bodies of the invoke endpoint."""

import json
from base64 import b64decode
from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response, Sections, Terms
from ctxaudit.apis.fields import dumps, each, get, joined, number, required, role_of, word
from ctxaudit.apis.formats import anthropic
from ctxaudit.apis.media import media, media_type
from ctxaudit.apis.outcome import answer, served_tier, tier_of
from ctxaudit.trace import Kind, Options, Part

name = "bedrock"
terms = Terms(
    title="Bedrock Converse",
    tools="toolConfig.tools",
    system="system",
    messages="messages",
    limit="inferenceConfig.maxTokens",
    marker='{"cachePoint": {"type": "default"}}',
    long_lifetime='"ttl": "1h"',
    defer=None,
)


def sections(body: Json, host: str) -> Sections:
    tools = get(get(body, "toolConfig", dict), "tools", list)
    messages = required(body, "messages", list)
    return Sections(folded(tools), folded(get(body, "system", list)), messages)


def folded(nodes: list[Any]) -> list[Any]:
    """Each cache point as a field of the node that it marks."""
    result: list[Any] = []
    for node in nodes:
        is_cache_point = isinstance(node, dict) and node.keys() == {"cachePoint"}
        if result and is_cache_point and isinstance(result[-1], dict):
            result[-1] = result[-1] | node
        else:
            result.append(node)
    return result


def tool(item: Any) -> list[Part]:
    if spec := get(item, "toolSpec", dict):
        part = parts.function(spec, get(spec, "inputSchema", dict).get("json"))
    else:
        part = parts.builtin(item, get(get(item, "systemTool", dict), "name", str))
    return parts.marked([part], item)


def system(item: Any) -> list[Part]:
    return _block(item, "system")


def message(item: Any) -> list[Part]:
    role = role_of(item, anthropic.ROLES)
    found: list[Part] = []
    for part in each(item, "content", lambda node: _block(node, role)):
        if found and part.marker and part.kind is Kind.TEXT and not part.text:
            found[-1] = found[-1]._replace(marker=part.marker)
        else:
            found.append(part)
    return found or parts.blank(".content", role)


def _block(node: Any, role: str, ref: str = "") -> list[Part]:
    if isinstance(node, str):
        return [parts.text(node, role, ref)]
    kind = next((key for key in node if key not in ("cachePoint", "type", "citation")), "text")
    match kind:
        case "text":
            found = [parts.text(get(node, "text", str), role, ref)]
        case "json":
            found = [parts.text(dumps(node["json"]), role, ref)]
        case "toolUse":
            use = get(node, kind, dict)
            called, call = get(use, "name", str), get(use, "toolUseId", str)
            found = [parts.tool_call(called, use.get("input"), call)]
        case "toolResult" if isinstance(node[kind], dict):
            found = each(node, kind, _result)
        case "reasoningContent":
            content = get(node, kind, dict)
            shown = get(content, "reasoningText", dict)
            seal = get(shown, "signature", str) or get(content, "redactedContent", str)
            found = [parts.thinking(get(shown, "text", str), seal, signed=True)]
        case "image" | "video" | "audio":
            found = [media(kind, role, ref, _data(get(node, kind, dict)))]
        case "document" | "searchResult":
            found = [_document(get(node, kind, dict), role, ref)]
        case "guardContent" if "text" in node[kind]:
            found = [parts.text(get(node[kind]["text"], "text", str), role, ref)]
        case "citationsContent":
            found = [parts.text(joined(get(node, kind, dict), "content", "\n"), role, ref)]
        case _:
            found = [parts.other(node, role, kind, ref)]
    return parts.marked(found, node)


def _result(node: Json) -> list[Part]:
    call = get(node, "toolUseId", str)
    found = each(node, "content", lambda inner: _block(inner, "tool", call))
    return found or parts.blank(".content", "tool", call)


def _document(node: Json, role: str, ref: str) -> Part:
    source = node["source"] if isinstance(node.get("source"), dict) else node
    content = get(source, "text", str) or joined(source, "content", "\n")
    if not content and node.get("format") in ("txt", "md", "csv", "html") and "bytes" in source:
        content = b64decode(get(source, "bytes", str)).decode(errors="replace")
    if not content:
        return media(media_type(get(node, "format", str)), role, ref, _data(node))
    title = get(node, "name", str) or get(node, "title", str)
    return Part(Kind.DOCUMENT, role, content, title, ref, unseen=anthropic.is_cited(node))


def _data(node: Json) -> str:
    source = get(node, "source", dict)
    return word(source, "bytes") or dumps(source)


def options(body: Json) -> Options:
    choice = get(get(body, "toolConfig", dict), "toolChoice", dict)
    forced = word(get(choice, "tool", dict), "name")
    claude = anthropic.options(get(body, "additionalModelRequestFields", dict))
    return claude._replace(
        output_limit=number(get(body, "inferenceConfig", dict), "maxTokens", "max_new_tokens"),
        tool_choice=f"tool:{forced}" if forced else "any" if "any" in choice else "auto",
        output_format=_output_format(body) or claude.output_format,
        tier=tier_of(get(body, "serviceTier", dict), "type"),
        server_state=bool(body.get("promptVariables")),
    )


def _output_format(body: Json) -> str | None:
    wanted = get(get(body, "outputConfig", dict), "textFormat", dict)
    given = get(get(wanted, "structure", dict), "jsonSchema", dict)
    if isinstance(given.get("schema"), str):
        given = given | {"schema": json.loads(given["schema"])}
    return parts.output_format(word(wanted, "type"), given)


def response(body: Json) -> Response:
    said = get(get(body, "output", dict), "message", dict)
    found = message(said | {"role": "assistant"}) if said.get("content") else ()
    tier = served_tier(get(body, "serviceTier", dict), "type")
    return answer(body, found, word(body, "stopReason"))._replace(tier=tier)
