"""LangSmith runs: whole, or as the posts and patches that its SDK sends."""

from collections.abc import Iterator

from ctxaudit.readers.entry import reason_for
from ctxaudit.readers.interface import Json, Producer, Record, Skip
from ctxaudit.readers.producers.shared.observed import observed
from ctxaudit.readers.producers.shared.steps import StepTree, TraceStep, documents_in
from ctxaudit.readers.producers.shared.usage import usage_in
from ctxaudit.readers.values import epoch_seconds, first, mapping, mappings, name, present

_LISTS = ("post", "patch", "runs", "child_runs")
_THREADS = ("thread_id", "session_id", "conversation_id")


def recognises(value: Json) -> bool:
    if "dotted_order" in value or ("run_type" in value and "inputs" in value):
        return True
    return any(recognises(run) for key in _LISTS if key in value for run in mappings(value[key]))


def _runs(value: Json) -> Iterator[Json]:
    yield value
    for key in _LISTS:
        for run in mappings(value.get(key)):
            yield from _runs(run)


class _Runs(StepTree):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._runs: dict[object, tuple[int, Json]] = {}

    def add(self, line: int, part: Json) -> None:
        _, run = self._runs.setdefault(name(part.get("id")) or len(self._runs), (line, {}))
        extra = mapping(run.get("extra")) | mapping(part.get("extra"))
        run.update({key: field for key, field in part.items() if field}, extra=extra)

    def finish(self) -> Iterator[Record | Skip]:
        for line, run in self._runs.values():
            try:
                super().add(line, run)
            except Exception as error:
                yield Skip(line, reason_for(error))
        yield from super().finish()

    def step(self, run: Json) -> TraceStep:
        kind = run.get("run_type")
        return TraceStep(
            trace=name(run.get("trace_id")),
            id=name(run.get("id")),
            parent=name(run.get("parent_run_id")),
            time=epoch_seconds(run.get("start_time")),
            session=name(first(run["extra"].get("metadata"), *_THREADS)),
            project=name(first(run, "session_name", "session_id")),
            fields=present({"tags": run.get("tags"), "metadata": run["extra"].get("metadata")}),
            is_tool=kind == "tool",
            call=_call(run) if kind == "llm" else None,
            documents=documents_in(run.get("outputs")) if kind == "retriever" else [],
        )


def _call(run: Json) -> Record:
    metadata = mapping(run["extra"].get("metadata"))
    settings = {key: metadata.get(f"ls_{key}") for key in ("max_tokens", "temperature")}
    settings |= present(run["extra"].get("invocation_params"))
    inputs, outputs = run.get("inputs"), run.get("outputs")
    record = observed(inputs, outputs, settings, usage=None, error=run.get("error"))
    record.usage = record.usage or usage_in(metadata.get("usage_metadata")) or usage_in(run)
    record.model = name(metadata.get("ls_model_name") or first(settings, "model", "model_name"))
    return record


PRODUCER = Producer("langsmith", recognises, _Runs, _runs, whole_file=True)
