"""LangSmith runs: whole, or as the posts and patches that its SDK sends."""

from collections.abc import Iterable, Iterator

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.producers.shared.fields import (
    attempts,
    first,
    mapping,
    mappings,
    name,
    present,
)
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.steps import Step, calls_among, documents_in
from ctxaudit.readers.producers.shared.usage import usage_in
from ctxaudit.readers.record import Record
from ctxaudit.readers.times import epoch_seconds

_LISTS = ("post", "patch", "runs", "child_runs")
_THREADS = ("thread_id", "session_id", "conversation_id")


def recognises(value: Json) -> bool:
    if "dotted_order" in value or ("run_type" in value and "inputs" in value):
        return True
    return any(recognises(run) for key in _LISTS if key in value for run in mappings(value[key]))


def read(entries: Iterable[Entry]) -> Iterator[Record | Skip]:
    runs: dict[str, Entry] = {}
    for entry in entries:
        for part in _runs(entry.value):
            key = name(part.get("id")) or f"#{len(runs)}"
            run = runs.setdefault(key, Entry(entry.line_of(part), {})).value
            extra = mapping(run.get("extra")) | mapping(part.get("extra"))
            run.update({key: field for key, field in part.items() if field}, extra=extra)
    return calls_among(step for run in runs.values() for step in attempts(_step, run))


def _runs(value: Json) -> Iterator[Json]:
    yield value
    for key in _LISTS:
        for run in mappings(value.get(key)):
            yield from _runs(run)


def _step(line: int, run: Json) -> Step:
    kind = run.get("run_type")
    return Step(
        trace=name(run.get("trace_id")),
        id=name(run.get("id")),
        parent=name(run.get("parent_run_id")),
        time=epoch_seconds(run.get("start_time")),
        session=name(first(run["extra"].get("metadata"), *_THREADS)),
        project=name(first(run, "session_name", "session_id")),
        fields=present({"tags": run.get("tags"), "metadata": run["extra"].get("metadata")}),
        is_tool=kind == "tool",
        call=_call(line, run) if kind == "llm" else None,
        documents=documents_in(run.get("outputs")) if kind == "retriever" else [],
    )


def _call(line: int, run: Json) -> Record:
    metadata = mapping(run["extra"].get("metadata"))
    settings = {"max_tokens": metadata.get("ls_max_tokens")}
    settings |= present(run["extra"].get("invocation_params"))
    inputs, outputs = run.get("inputs"), run.get("outputs")
    record = observed(line, inputs, outputs, settings=settings, usage=None, error=run.get("error"))
    record.usage = record.usage or usage_in(metadata.get("usage_metadata")) or usage_in(run)
    record.model = name(metadata.get("ls_model_name") or first(settings, "model", "model_name"))
    return record


PRODUCER = Producer("langsmith", recognises, read, independent=False)
