"""MLflow traces: spans, and the session that the trace belongs to."""

from collections.abc import Iterable, Iterator

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.producers.otel import steps_in
from ctxaudit.readers.producers.shared.fields import first, mappings, name
from ctxaudit.readers.producers.shared.steps import Step, calls_among
from ctxaudit.readers.record import Record

_SESSIONS = [f"info/{key}/mlflow.trace.session" for key in ("trace_metadata", "request_metadata")]


def recognises(value: Json) -> bool:
    if "traces" in value:
        return any(map(recognises, mappings(value["traces"])))
    return "info" in value and first(value, "data/spans") is not None


def read(entries: Iterable[Entry]) -> Iterator[Record | Skip]:
    for entry in entries:
        for trace in mappings(entry.value.get("traces", [entry.value])):
            session = name(first(trace, *_SESSIONS))
            steps = list(steps_in(entry, trace))
            for step in steps:
                if isinstance(step, Step):
                    step.session = session or step.session
                    step.fields |= {"tags": first(trace, "info/tags")}
            yield from calls_among(steps)


PRODUCER = Producer("mlflow", recognises, read)
