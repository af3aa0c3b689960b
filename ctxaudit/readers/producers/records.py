"""Our own records, and bare request bodies."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.apis import Json, Unreadable
from ctxaudit.readers.producer import Entry, Producer
from ctxaudit.readers.producers.shared.fields import decoded, first, name, number, whole_number
from ctxaudit.readers.producers.shared.usage import response_in, usage_if_any
from ctxaudit.readers.record import Record
from ctxaudit.readers.times import epoch_seconds
from ctxaudit.trace import Passage, store

_PROMPT_KEYS = frozenset({"request", "messages", "contents", "previous_response_id"})
# `input` is too common a key to mark a request by itself.
_BESIDE_INPUT = frozenset({"model", "instructions", "tools", "max_output_tokens"})
USAGE_KEYS = "usage", "usageMetadata", "usage_metadata"
# A body logged with one of these beside its own keys is also its own record.
_LOGGED = frozenset({"response", "timestamp", *USAGE_KEYS})
_CONTRACT = _LOGGED | {
    *("request", "url", "status", "session_id", "prompt_id"),
    *("estimated_tokens", "retrieved", "correct", "expected"),
}


def recognises(value: Json) -> bool:
    if not _PROMPT_KEYS.isdisjoint(value):
        return True
    if "input" in value:
        return isinstance(value["input"], list) or not _BESIDE_INPUT.isdisjoint(value)
    return "model" in value and "prompt" in value


def read(entries: Iterable[Entry]) -> Iterator[Record]:
    for line, value in entries:
        if "request" not in value and _LOGGED.isdisjoint(value):
            yield Record(line, value)
        elif isinstance(request := decoded(value.get("request", value)), dict):
            record = record_of(line, request, value)
            if not value.keys().isdisjoint(USAGE_KEYS) and not response_in(record.response).usage:
                record.usage = usage_if_any(first(value, *USAGE_KEYS))
            yield record
        else:
            raise Unreadable("`request` is not a JSON object")


def record_of(line: int, request: Json | None, fields: Json) -> Record:
    """A request with whatever the contract lets a record say about it."""
    get = fields.get
    url, correct = get("url"), get("correct")
    return Record(
        line,
        request,
        decoded(get("response")),
        url=url if isinstance(url, str) else None,
        status=whole_number(get("status")),
        time=epoch_seconds(get("timestamp")),
        session=name(get("session_id")),
        prompt=name(get("prompt_id")),
        estimate=whole_number(get("estimated_tokens")),
        retrieved=_passages(get("retrieved")),
        correct=bool(correct) if correct in (0, 1) else None,
        expected=_answers(fields["expected"]) if "expected" in fields else (),
        fields={key: fields[key] for key in fields.keys() - _CONTRACT},
        project=name(get("project")),
    )


def _answers(expected: Any) -> tuple[str, ...]:
    answers = expected if isinstance(expected, list) else [expected]
    return tuple(a if isinstance(a, str) else json.dumps(a) for a in answers if a is not None)


def _passages(retrieved: Any) -> list[Passage]:
    if retrieved is None:
        return []
    items = decoded(retrieved)
    if not isinstance(items, list):
        return []
    items = [{"text": item} if isinstance(item, str) else item for item in items]
    return [
        Passage(store(item["text"]), _score(item), name(item.get("id")))
        for item in items
        if isinstance(item, dict) and isinstance(item.get("text"), str)
    ]


def _score(item: Json) -> float | None:
    score, distance = number(item.get("score")), number(item.get("distance"))
    return -distance if score is None and distance is not None else score


PRODUCER = Producer("records", recognises, read)
