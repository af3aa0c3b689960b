"""Usage without a prompt: a line of a cost ledger, or a provider's reply on its own."""

from collections.abc import Iterable, Iterator

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer
from ctxaudit.readers.producers.records import record_of
from ctxaudit.readers.producers.shared.fields import first, name
from ctxaudit.readers.producers.shared.usage import response_in, usage_in
from ctxaudit.readers.record import Record
from ctxaudit.readers.times import epoch_seconds
from ctxaudit.trace import Usage

_PROMPTS = ("request", "messages", "contents", "input")
_USAGES = ("usage", "usageMetadata", "usage_metadata", "token_usage")
_REPLIES = ("choices", "content", "output", "candidates")
_TIMES = ("timestamp", "time", "ts", "created_at", "created")


def recognises(value: Json) -> bool:
    if any(isinstance(value.get(key), dict | list | str) for key in _PROMPTS):
        return False
    return _usage(value) is not None or response_in(value.get("response")).usage is not None


def read(entries: Iterable[Entry]) -> Iterator[Record]:
    for line, value in entries:
        record = record_of(line, None, value)
        if any(isinstance(value.get(key), list | dict) for key in _REPLIES):
            record.response = value
        if response_in(record.response).usage is None:
            record.usage = _usage(value)
        record.model = name(first(value, "model", "model_name", "model_id", "modelId"))
        record.time = epoch_seconds(first(value, *_TIMES))
        if "embed" not in (record.model or ""):
            yield record


def _usage(value: Json) -> Usage | None:
    return usage_in(first(value, *_USAGES) or (value if "model" in value else None))


PRODUCER = Producer("ledger", recognises, read)
