"""MLflow traces: spans, and the session that the trace belongs to."""

from ctxaudit.readers.interface import Json, Producer
from ctxaudit.readers.producers.otel import SpanTree
from ctxaudit.readers.producers.shared.steps import TraceStep
from ctxaudit.readers.producers.spans.envelopes import contents
from ctxaudit.readers.values import first, mappings, name

_SESSIONS = [f"info/{key}/mlflow.trace.session" for key in ("trace_metadata", "request_metadata")]


def recognises(value: Json) -> bool:
    if "traces" in value:
        return any(map(recognises, mappings(value["traces"])))
    return "info" in value and first(value, "data/spans") is not None


class _Traces(SpanTree):
    _about: Json | None = None  # the trace that the spans which follow belong to

    def add(self, line: int, item: Json) -> None:
        self._about = item if "info" in item else self._about
        super().add(line, item)

    def step(self, raw: Json) -> TraceStep:
        step = super().step(raw)
        step.session = name(first(self._about, *_SESSIONS)) or step.session
        step.fields |= {"tags": first(self._about, "info/tags")}
        return step


PRODUCER = Producer("mlflow", recognises, _Traces, contents)
