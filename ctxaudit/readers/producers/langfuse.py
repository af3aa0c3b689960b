"""Langfuse observations: a downloaded trace, a page of the API, or a batch export."""

import re
from collections.abc import Iterator

from ctxaudit.readers.interface import Json, Producer, Record, Usage
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.steps import StepTree, TraceStep, documents_in
from ctxaudit.readers.producers.shared.usage import billed, by_kind, usage_in, with_thinking
from ctxaudit.readers.producers.spans import genai
from ctxaudit.readers.producers.spans.envelopes import under
from ctxaudit.readers.values import (
    decoded,
    epoch_seconds,
    first,
    mapping,
    mappings,
    name,
    present,
    whole_number,
)

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EMBEDDING")
_SPAN_ATTRIBUTES = {
    "model": "model.name",
    "model_parameters": "model.parameters",
    "prompt_name": "prompt.name",
    **{key: key for key in ("input", "output", "usage_details", "level", "status_message")},
}


def recognises(value: Json) -> bool:
    if "observations" in value:
        return "trace" in value or "projectId" in value or "htmlPath" in value
    if "bookmarked" in value:  # a trace exported apart from its observations
        return "id" in value
    return ("traceId" in value or "trace_id" in value) and value.get("type") in _TYPES


def _items(value: Json) -> Iterator[Json]:
    for item in mappings(value.get("observations")) + mappings([value.get("trace")]):
        yield from _items(item)
    yield value


class _Observations(StepTree):
    def step(self, item: Json) -> TraceStep:
        kind = item.get("type")
        return TraceStep(
            trace=name(first(item, "traceId", "trace_id", "id")),
            id=name(item.get("id")) if kind else None,
            parent=name(first(item, "parentObservationId", "parent_observation_id")),
            time=epoch_seconds(first(item, "startTime", "start_time")),
            session=name(first(item, "sessionId", "session_id")),
            project=name(first(item, "projectName", "project_name", "projectId", "project_id")),
            fields=_fields(item),
            is_tool=kind == "TOOL",
            call=generation(item) if kind == "GENERATION" else None,
            documents=documents_in(item.get("output")) if kind == "RETRIEVER" else [],
        )


def _fields(item: Json) -> Json:
    fields = {key: item.get(key) or None for key in ("tags", "environment", "release", "version")}
    user, metadata = first(item, "userId", "user_id"), mapping(item.get("metadata")) or None
    return present(fields | {"user": user, "metadata": metadata})


def generation(item: Json) -> Record | None:
    model = name(first(item, "model", "providedModelName", "provided_model_name"))
    usage = _usage(
        mapping(first(item, "usageDetails", "usage_details")) or mapping(item.get("usage")), model
    )
    if not (model or usage):
        return None
    prompt = decoded(item.get("input"))
    settings = present(genai.settings_in(mapping(first(item, "metadata/attributes"))))
    settings |= present(first(item, "modelParameters", "model_parameters"))
    if tools := [message["content"] for message in mappings(prompt) if _defines_tool(message)]:
        prompt = [message for message in mappings(prompt) if not _defines_tool(message)]
        settings["tools"] = tools
    error = item.get("level") == "ERROR" and (
        first(item, "statusMessage", "status_message") or "error"
    )
    reply, stop = None if error else item.get("output"), settings.get("finishReason")
    record = observed(prompt, reply, settings, usage, error, stop)
    record.model, record.prompt = model, name(first(item, "promptName", "prompt_name"))
    return record


def generation_in_span(attributes: Json) -> Record | None:
    """The SDK sends spans, which the server turns into observations."""
    names = _SPAN_ATTRIBUTES.items()
    return generation({key: under(attributes, f"langfuse.observation.{at}") for key, at in names})


def _defines_tool(message: Json) -> bool:
    """The LangChain integration lists each tool as one more message."""
    content = message.get("content")
    return (
        message.get("role") == "tool"
        and isinstance(content, dict)
        and first(content, "function/name", "input_schema") is not None
    )


def _usage(details: Json, model: str | None) -> Usage | None:
    """Each token is in one bucket, unless `input` and `output` alone make up the total."""
    if "input" not in details:
        return usage_in(details)
    counts = {key: whole_number(value) or 0 for key, value in details.items()}
    total = counts.get("total", 0)

    def side(word: str) -> int:
        if total == counts["input"] + counts.get("output", 0):
            return counts.get(word, 0)
        return sum(n for key, n in counts.items() if word in key and "." not in key)

    prompt, output = side("input"), side("output")
    if total > output:  # cache writes may be listed whole, and again by lifetime
        prompt = min(prompt, total - output)
    # Langfuse adds these to the total, though `input` and `output` hold them already.
    repeated = sum(n for key, n in counts.items() if re.search(r"\.|^cache(?!.*input)", key))
    return with_thinking(billed(prompt, output, **by_kind(counts)), total - repeated, model)


PRODUCER = Producer("langfuse", recognises, _Observations, _items, whole_file=True)
