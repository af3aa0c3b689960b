"""Usage without a prompt: a line of a cost ledger, or a provider's reply on its own."""

from collections.abc import Iterable, Iterator

from ctxaudit.apis import Json, tier_of
from ctxaudit.readers.producer import Entry, Producer
from ctxaudit.readers.producers.records import USAGE_KEYS, record_of
from ctxaudit.readers.producers.shared.fields import first, mapping, name
from ctxaudit.readers.producers.shared.usage import response_in, usage_in
from ctxaudit.readers.record import Record
from ctxaudit.readers.times import epoch_seconds
from ctxaudit.trace import Usage

_PROMPTS = ("messages", "contents", "input")
_USAGES = (*USAGE_KEYS, "token_usage")
_REPLIES = ("choices", "content", "output", "candidates")
_MODELS = (
    *("model", "model_name", "model_id", "modelId", "modelVersion"),
    *("response_metadata/model_name", "response_metadata/model"),  # in a LangChain message
)
_TIMES = ("timestamp", "time", "ts", "created_at", "created")


def recognises(value: Json) -> bool:
    if any(isinstance(value.get(key), dict | list | str) for key in _PROMPTS):
        return False
    if response_in(value.get("response")).usage:
        return True
    return _usage(value) is not None and (_is_reply(value) or first(value, *_MODELS) is not None)


def read(entries: Iterable[Entry]) -> Iterator[Record]:
    for line, value in entries:
        record = record_of(line, None, value)
        if _is_reply(value):
            record.response = value
        if response_in(record.response).usage is None:
            record.usage = _usage(value)
        record.model = name(first(value, *_MODELS))
        record.tier = tier_of(mapping(value.get("response_metadata")), "service_tier")
        record.time = epoch_seconds(first(value, *_TIMES))
        if "embed" not in (record.model or ""):
            yield record


def _is_reply(value: Json) -> bool:
    return any(isinstance(value.get(key), list | dict) for key in _REPLIES)


def _usage(value: Json) -> Usage | None:
    return usage_in(first(value, *_USAGES) or value)


PRODUCER = Producer("ledger", recognises, read)
