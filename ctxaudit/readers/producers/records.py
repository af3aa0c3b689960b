"""Our own records: a request, and what is known about it."""

import json
from typing import Any

from ctxaudit.apis import Unreadable, projected
from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.steps import passages_of
from ctxaudit.readers.producers.shared.usage import response_in, usage_if_any
from ctxaudit.readers.values import decoded, epoch_seconds, first, name, whole_number
from ctxaudit.trace import Passage

USAGE_KEYS = "usage", "usageMetadata", "usage_metadata"
# A body logged with one of these beside its own keys is also its own record.
_LOGGED = frozenset({"response", "timestamp", projected.KEY, *USAGE_KEYS})
_USUAL = frozenset({"request", "response", "timestamp"})
_CONTRACT = _LOGGED | {
    *("request", "url", "status", "session_id", "prompt_id"),
    *("estimated_tokens", "retrieved", "correct", "expected"),
}


def read(value: Json) -> Record:
    if "request" not in value and _LOGGED.isdisjoint(value):
        return Record(value)
    if not isinstance(request := decoded(value.get("request", value)), dict):
        raise Unreadable("`request` is not a JSON object")
    record = record_of(request, value)
    if not value.keys().isdisjoint(USAGE_KEYS) and not response_in(record.response).usage:
        record.usage = usage_if_any(first(value, *USAGE_KEYS))
    if isinstance(figures := value.get(projected.KEY), dict):
        record.usage, record.tier = projected.read(figures), name(figures.get("service_tier"))
    return record


def record_of(request: Json | None, fields: Json) -> Record:
    """A request with whatever the contract lets a record say about it."""
    get = fields.get
    if fields.keys() <= _USUAL:
        return Record(request, decoded(get("response")), time=epoch_seconds(get("timestamp")))
    url, correct = get("url"), get("correct")
    return Record(
        request,
        decoded(get("response")),
        url=url if isinstance(url, str) else None,
        status=whole_number(get("status")),
        time=epoch_seconds(get("timestamp")),
        session=name(get("session_id")),
        prompt=name(get("prompt_id")),
        estimate=whole_number(get("estimated_tokens")),
        retrieved=_passages(decoded(fields["retrieved"])) if "retrieved" in fields else (),
        correct=bool(correct) if correct in (0, 1) else None,
        expected=_answers(fields["expected"]) if "expected" in fields else (),
        fields={key: fields[key] for key in fields.keys() - _CONTRACT},
        project=name(get("project")),
    )


def _answers(expected: Any) -> tuple[str, ...]:
    answers = expected if isinstance(expected, list) else [expected]
    return tuple(a if isinstance(a, str) else json.dumps(a) for a in answers if a is not None)


def _passages(retrieved: Any) -> list[Passage]:
    items = retrieved if isinstance(retrieved, list) else []
    return passages_of({"text": item} if isinstance(item, str) else item for item in items)


PRODUCER = Producer("records", lambda value: value.get("request") is not None, read)
