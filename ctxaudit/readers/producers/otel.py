"""OpenTelemetry spans. Each span has its own convention, and most are not calls."""

from typing import Any

from ctxaudit.readers.interface import Gap, Json, Producer, Record
from ctxaudit.readers.producers.langfuse import generation_in_span
from ctxaudit.readers.producers.shared.steps import StepTree, TraceStep, documents_in
from ctxaudit.readers.producers.spans import genai, mlflow, openinference
from ctxaudit.readers.producers.spans.envelopes import (
    SPAN_IDS,
    OtelSpan,
    attributes_in,
    contents,
    holds_spans,
    is_span,
    span_of,
    under,
)
from ctxaudit.readers.values import decoded, epoch_seconds, first, mappings, name, present

_TRACE_IDS = ("traceId", "traceID", "trace_id", "context.trace_id", "context/trace_id")
_PARENT_IDS = (
    *("parentSpanId", "parent_span_id", "parent_id"),
    *("parent/span_id", "parentSpanContext/spanId"),
)
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time", "timestamp")
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "endTime", "end_time")
_SERVICES = ("openinference.project.name", "service.name")
_SESSIONS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id"),
    "traceloop.association.properties.session_id",
)
_USERS = ("user.id", "enduser.id", "langfuse.user.id", "traceloop.association.properties.user_id")
_TAGS = ("tag.tags", "langfuse.trace.tags")
_METADATA = (
    *("metadata", "langfuse.trace.metadata"),
    *("traceloop.association.properties", "ai.telemetry.metadata"),
)
_KINDS = (
    *("openinference.span.kind", "gen_ai.operation.name"),
    *("traceloop.span.kind", "langfuse.observation.type"),
)
_DOCUMENTS = ("retrieval.documents", "gen_ai.retrieval.documents", "db.query.retrieved_documents")


class SpanTree(StepTree):
    service: Any = None  # of the spans that follow: its name, or Jaeger's table of processes

    def add(self, line: int, item: Json) -> None:
        resource = attributes_in(first(item, "resource/attributes"))
        service = present({"name": first(resource, *_SERVICES)})
        self.service = service or item.get("processes") or self.service
        if is_span(item):
            super().add(line, item)

    def step(self, raw: Json) -> TraceStep:
        span, references = span_of(raw), mappings(raw.get("references"))
        kind = mlflow.attribute(span, "mlflow.spanType") or first(span.attributes, *_KINDS)
        kind = str(kind or raw.get("span_kind")).upper()
        call = _call(span, kind)
        if call and call.gaps and span.incomplete:
            call.gaps |= {Gap.CONTENT}
        return TraceStep(
            trace=name(first(raw, *_TRACE_IDS)),
            id=name(first(raw, *SPAN_IDS)),
            parent=name(references[0].get("spanID") if references else first(raw, *_PARENT_IDS)),
            time=epoch_seconds(first(raw, *_STARTS)),
            end=epoch_seconds(first(raw, *_ENDS)),
            name=name(first(raw, "name", "operationName")),
            session=name(first(span.attributes, *_SESSIONS)),
            project=name(first(self.service, f"{raw.get('processID')}/serviceName", "name")),
            fields=_fields(span.attributes),
            is_tool=kind in ("TOOL", "EXECUTE_TOOL"),
            call=call,
            reply_id=name(span.attributes.get("gen_ai.response.id")),
            documents=[] if call else documents_in(_retrieved(span, kind)),
        )


def _fields(attributes: Json) -> Json:
    metadata = next(filter(None, (under(attributes, key) for key in _METADATA)), None)
    user, tags = first(attributes, *_USERS), decoded(first(attributes, *_TAGS))
    return present({"user": user, "tags": tags, "metadata": metadata})


def _call(span: OtelSpan, kind: str) -> Record | None:
    if kind == "GENERATION":
        return genai.call(span) or generation_in_span(span.attributes)
    if kind not in ("LLM", "CHAT_MODEL"):
        return None if kind in ("AGENT", "CHAIN", "TOOL") else genai.call(span)
    if "mlflow.spanType" in span.attributes:
        return mlflow.call(span)
    if "llm.model_name" in span.attributes:
        return openinference.call(span)
    return genai.call(span) or openinference.call(span)


def _retrieved(span: OtelSpan, kind: str) -> Any:
    listed = next(filter(None, (under(span.attributes, key) for key in _DOCUMENTS)), None)
    if listed or kind != "RETRIEVER":
        return listed
    return first(span.attributes, "mlflow.spanOutputs", "langfuse.observation.output")


PRODUCER = Producer("otel", holds_spans, SpanTree, contents, whole_file=True)
