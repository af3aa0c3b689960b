"""OpenInference, the convention of Arize Phoenix."""

from typing import Any

from ctxaudit.readers.interface import Gap, Json, Record
from ctxaudit.readers.producers.shared.observed import is_request, observed
from ctxaudit.readers.producers.shared.usage import billed, response_in
from ctxaudit.readers.producers.spans.envelopes import OtelSpan, under
from ctxaudit.readers.values import decoded, first, mapping, mappings, name


def call(span: OtelSpan) -> Record:
    attributes = span.attributes
    settings = mapping(under(attributes, "llm.invocation_parameters"))
    if tools := mappings(under(attributes, "llm.tools")):
        settings |= {"tools": [first(tool, "tool/json_schema") for tool in tools]}
    prompt = decoded(attributes.get("input.value"))
    numbered = under(attributes, "llm.input_messages")
    rebuilt = not is_request(prompt)
    if rebuilt:
        prompt = _messages(numbered) or under(attributes, "llm.prompts") or prompt
    reply = decoded(attributes.get("output.value"))
    if response_in(reply).usage is None:
        reply = _messages(under(attributes, "llm.output_messages")) or reply

    def count(key: str) -> Any:
        return attributes.get(f"llm.token_count.{key}")

    usage = billed(
        count("prompt"),
        count("completion"),
        read=count("prompt_details.cache_read"),
        write=count("prompt_details.cache_write"),
        reasoning=count("completion_details.reasoning"),
        total=count("total"),
    )
    stop = attributes.get("llm.finish_reason")
    record = observed(prompt, reply, settings, usage, span.error, stop)
    record.model = name(attributes.get("llm.model_name") or first(settings, "model", "model_name"))
    if rebuilt and isinstance(numbered, list) and None in numbered:
        record.gaps |= {Gap.CONTENT}
    return record


def _messages(numbered: Any) -> list[Json]:
    return [_message(mapping(item.get("message"))) for item in mappings(numbered)]


def _message(fields: Json) -> Json:
    """A tool call may be listed among the contents as well as in `tool_calls`."""
    parts = [item.get("message_content") for item in mappings(fields.get("contents"))]
    said = [part for part in parts if first(part, "type") != "tool_use"]
    calls = [item["tool_call"] for item in mappings(fields.get("tool_calls"))]
    return (
        {"role": "user"}
        | fields
        | {"content": said or fields.get("content", ""), "tool_calls": calls}
    )
