"""Inspect AI's logs: each `model` event of a sample is a call."""

from collections.abc import Iterator
from typing import Any

from ctxaudit.readers.interface import Json, Producer, Record, Transcript, Usage
from ctxaudit.readers.producers.shared.observed import is_request, observed
from ctxaudit.readers.producers.shared.usage import billed, with_thinking
from ctxaudit.readers.values import epoch_seconds, first, mapping, mappings, name, whole_number

_ATTACHMENT = "attachment://"
_COUNTS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write", "output_tokens")


class _Evaluation(Transcript):
    def __init__(self, opening: Json) -> None:
        super().__init__(opening)
        self._about: Json = {}
        self._sample: Json = {}

    def add(self, line: int, item: Json) -> None:
        if "eval" in item:
            self._about = item["eval"]
        elif "epoch" in item:
            self._sample = item
        elif (
            item.get("event") == "model" and item.get("cache") != "read" and not item.get("pending")
        ):
            self.records.append(self._record(line, item))

    def _record(self, line: int, event: Json) -> Record:
        sample, about = self._sample, self._about
        output = mapping(event.get("output"))
        model = name(event.get("model"))
        prompt, reply = first(event, "call/request"), first(event, "call/response")
        if event.get("input_refs") or not is_request(prompt):
            pool = first(sample, "events_data/messages")
            kept = [m for start, end in event.get("input_refs") or () for m in pool[start:end]]
            prompt, reply = list(map(_message, event.get("input") or kept)), None
        choice = next(iter(mappings(output.get("choices"))), {})
        error = event.get("error") or output.get("error")
        reply = None if error else reply or (choice and _message(choice["message"]))
        settings = mapping(event.get("config")) | {"tools": event.get("tools")}
        usage = _usage(mapping(output.get("usage")), model)
        prompt, reply, settings = _attached(
            [prompt, reply, settings], sample.get("attachments", {})
        )
        record = observed(prompt, reply, settings, usage, error, choice.get("stop_reason"))
        record.line, record.model, record.time = line, model, epoch_seconds(event.get("timestamp"))
        run = first(about, "eval_id", "task_id", "run_id")
        record.session = f"{run}/{sample.get('id')}/{sample['epoch']}"
        record.identity = event.get("uuid") and f"inspect {event['uuid']}"
        record.project = name(about.get("task"))
        record.fields = {"role": event.get("role"), "metadata": sample.get("metadata")}
        return record


def _message(message: Json) -> Json:
    """Inspect's `function` is only the tool's name."""
    calls = [
        {"id": call.get("id"), "name": call.get("function"), "arguments": call.get("arguments")}
        for call in mappings(message.get("tool_calls"))
    ]
    return message | {"tool_calls": calls}


def _attached(value: Any, attachments: Json) -> Any:
    """Long texts are kept apart, by their hash."""
    if isinstance(value, dict):
        return {key: _attached(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_attached(inner, attachments) for inner in value]
    is_link = isinstance(value, str) and value.startswith(_ATTACHMENT)
    return attachments.get(value.removeprefix(_ATTACHMENT), value) if is_link else value


def _usage(usage: Json, model: str | None) -> Usage | None:
    """Only the total tells whether the input includes the cache."""
    prompt, read, write, output = counts = [whole_number(usage.get(key)) for key in _COUNTS]
    total, reasoning = usage.get("total_tokens"), whole_number(usage.get("reasoning_tokens"))
    if reasoning and total == sum(filter(None, counts)) + reasoning:
        prompt = (prompt or 0) + (read or 0) + (write or 0)
    found = billed(prompt, output, read=read, write=write, reasoning=reasoning, total=total)
    return with_thinking(found, total, model)


def recognises(value: Json) -> bool:
    if "eval" in value:
        return "plan" in value and first(value, "eval/task") is not None
    return "epoch" in value and "events" in value


def _items(value: Json) -> Iterator[Json]:
    """Older logs nest the events of a tool or a subtask."""
    yield value
    for inner in mappings(first(value, "samples", "events", "transcript/events")):
        yield from _items(inner)


PRODUCER = Producer("inspect", recognises, _Evaluation, _items, whole_file=True)
