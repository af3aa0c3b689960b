"""The `gen_ai.*` conventions: today's, the earlier events, and OpenLLMetry's numbered names."""

from typing import Any

from ctxaudit.apis import tier_of
from ctxaudit.readers.interface import Gap, Json, Record, Usage
from ctxaudit.readers.producers.shared.http import VERTEX, bare_url
from ctxaudit.readers.producers.shared.messages import parts_in
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.usage import billed, with_thinking
from ctxaudit.readers.producers.spans.envelopes import OtelSpan, under
from ctxaudit.readers.values import decoded, first, mappings, name

_GENERATES = ("chat", "generate_content", "text_completion", "completion", "responses", "response")
_PROMPTS = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request")
_REPLIES = ("gen_ai.output.messages", "ai.response.text", "gcp.vertex.agent.llm_response/content")
_TOOLS = ("gen_ai.tool.definitions", "gen_ai.request.tools", "ai.prompt.tools")
# What was billed, or else what was asked for.
_TIERS = [
    f"{space}.{side}.service_tier"
    for side in ("response", "request")
    for space in ("openai", "gen_ai.openai", "anthropic")
]
_VERTEX_NAMES = ("gcp.vertex_ai", "vertex_ai", "vertexai")
_SPEAKERS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def call(span: OtelSpan) -> Record | None:
    attributes = {key: value for _, event in span.events for key, value in event.items()}
    attributes |= span.attributes
    numbered = under(attributes, "gen_ai.prompt")
    operation = first(attributes, "gen_ai.operation.name", "llm.request.type")
    model = name(first(attributes, "gen_ai.response.model", "gen_ai.request.model"))
    usage = _usage(attributes, model)
    if not (operation in _GENERATES if operation else model and (usage or numbered)):
        return None
    told = [_message(e, _SPEAKERS[kind]) for kind, e in span.events if kind in _SPEAKERS]
    prompt = first(attributes, *_PROMPTS) or _messages(numbered, "user") or told
    reply = first(attributes, *_REPLIES) or _reply(span, under(attributes, "gen_ai.completion"))
    stops = decoded(attributes.get("gen_ai.response.finish_reasons"))
    stop = stops[0] if stops and isinstance(stops, list) else None
    record = observed(prompt, reply, settings_in(attributes), usage, span.error, stop)
    record.model = model
    record.url = _url(attributes)
    record.tier = tier_of({"tier": first(attributes, *_TIERS)}, "tier")
    if isinstance(numbered, list) and None in numbered:
        record.gaps |= {Gap.CONTENT}
    return record


def settings_in(attributes: Json) -> Json:
    return {
        "system": decoded(attributes.get("gen_ai.system_instructions")),
        "tools": first(attributes, *_TOOLS, "model_request_parameters/function_tools")
        or under(attributes, "llm.request.functions"),
        **{
            key: attributes.get(f"gen_ai.request.{key}")
            for key in ("max_tokens", "temperature", "seed")
        },
    }


def _url(attributes: Json) -> str | None:
    provider = str(first(attributes, "gen_ai.provider.name", "gen_ai.system")).lower()
    given = bare_url(first(attributes, "gen_ai.openai.api_base", "server.address"))
    return given or (VERTEX if provider in _VERTEX_NAMES else None)


def _reply(span: OtelSpan, numbered: Any) -> Any:
    choices = [event for kind, event in span.events if kind == "gen_ai.choice"]
    told = [_message(c | {"content": c.get("message")}, "assistant") for c in choices]
    return _messages(numbered, "assistant") or told


def _messages(numbered: Any, role: str) -> Any:
    if not isinstance(numbered, list):
        return numbered if isinstance(numbered, str) or first(numbered, "messages") else None
    return [_message(message, role) for message in mappings(numbered)]


def _message(fields: Json, role: str) -> Json:
    content = first(fields, "content", "user")
    return (
        {"role": role}
        | fields
        | {"content": None if content in ("None", "null") else parts_in(content)}
    )


def _usage(attributes: Json, model: str | None) -> Usage | None:
    def count(*names: str) -> Any:
        spaces = ("gen_ai.usage", "llm.usage", "ai.usage", "anthropic.usage")
        return first(attributes, *(f"{space}.{key}" for space in spaces for key in names))

    usage = billed(
        count("input_tokens", "prompt_tokens"),
        count("output_tokens", "completion_tokens"),
        read=count(
            *("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
            *("details.cache_read_tokens", "details.cache_read_input_tokens", "cachedInputTokens"),
        ),
        write=count(
            *("cache_creation.input_tokens", "cache_creation_input_tokens"),
            *("cache_write.input_tokens", "cache_write_input_tokens"),
            *("details.cache_write_tokens", "details.cache_creation_input_tokens"),
        ),
        short_write=count("cache_creation.ephemeral_5m_input_tokens"),
        long_write=count("cache_creation.ephemeral_1h_input_tokens"),
        reasoning=count("reasoning.output_tokens", "reasoning_tokens", "reasoningTokens"),
        total=count("total_tokens"),
    )
    return with_thinking(usage, count("total_tokens"), model)
