"""OpenTelemetry spans. Each span has its own convention, and most are not calls."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.producers.shared.fields import attempts, decoded, first, name, present
from ctxaudit.readers.producers.shared.steps import Step, calls_among, documents_in
from ctxaudit.readers.producers.spans import genai, langfuse, mlflow, openinference
from ctxaudit.readers.producers.spans.envelopes import Span, holds_spans, raw_spans, span_of, under
from ctxaudit.readers.record import Record
from ctxaudit.trace import Gap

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


def read(entries: Iterable[Entry]) -> Iterator[Record | Skip]:
    return calls_among(step for entry in entries for step in steps_in(entry, entry.value))


def steps_in(entry: Entry, value: Json) -> Iterator[Step | Skip]:
    for raw, service in raw_spans(value):
        yield from attempts(partial(_step, service), entry, [raw])


def _step(service: str | None, line: int, raw: Json) -> Step:
    span = span_of(raw)
    attributes = span.attributes
    kind = mlflow.attribute(span, "mlflow.spanType") or first(attributes, *_KINDS)
    kind = str(kind or raw.get("span_kind")).upper()
    call = _call(line, span, kind)
    if call and call.gaps and span.incomplete:
        call.gaps |= {Gap.CONTENT}
    return Step(
        span.trace,
        span.id,
        span.parent,
        span.time,
        end=span.end,
        name=name(first(raw, "name", "operationName")),
        session=name(first(attributes, *_SESSIONS)),
        project=service,
        fields=_fields(attributes),
        is_tool=kind in ("TOOL", "EXECUTE_TOOL"),
        call=call,
        reply_id=name(attributes.get("gen_ai.response.id")),
        documents=[] if call else documents_in(_retrieved(span, kind)),
    )


def _fields(attributes: Json) -> Json:
    metadata = next(filter(None, (under(attributes, key) for key in _METADATA)), None)
    user, tags = first(attributes, *_USERS), decoded(first(attributes, *_TAGS))
    return present({"user": user, "tags": tags, "metadata": metadata})


def _call(line: int, span: Span, kind: str) -> Record | None:
    if kind == "GENERATION":
        return genai.call(line, span) or langfuse.call(line, span)
    if kind not in ("LLM", "CHAT_MODEL"):
        return None if kind in ("AGENT", "CHAIN", "TOOL") else genai.call(line, span)
    if "mlflow.spanType" in span.attributes:
        return mlflow.call(line, span)
    if "llm.model_name" in span.attributes:
        return openinference.call(line, span)
    return genai.call(line, span) or openinference.call(line, span)


def _retrieved(span: Span, kind: str) -> Any:
    listed = next(filter(None, (under(span.attributes, key) for key in _DOCUMENTS)), None)
    if listed or kind != "RETRIEVER":
        return listed
    return first(span.attributes, "mlflow.spanOutputs", "langfuse.observation.output")


PRODUCER = Producer("otel", holds_spans, read, independent=False)
