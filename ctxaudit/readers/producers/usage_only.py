"""Usage without a prompt: a line of a cost ledger, or a provider's reply on its own."""

from ctxaudit.apis import tier_of
from ctxaudit.readers.interface import Json, Producer, Record, Usage
from ctxaudit.readers.producers.records import USAGE_KEYS, record_of
from ctxaudit.readers.producers.shared.usage import response_in, usage_in
from ctxaudit.readers.values import epoch_seconds, first, mapping, name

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
    reply = response_in(value.get("response", value if _is_bare_reply(value) else None))
    if reply.usage or reply.parts or reply.error is not None:
        return True  # with no usage, only as the other half of a request's line
    return _usage(value) is not None and (_is_reply(value) or first(value, *_MODELS) is not None)


def read(value: Json) -> Record | None:
    record = record_of(None, value)
    if _is_reply(value):
        record.response = value
    if response_in(record.response).usage is None:
        record.usage = _usage(value)
    record.model = name(first(value, *_MODELS))
    record.tier = tier_of(mapping(value.get("response_metadata")), "service_tier")
    record.time = epoch_seconds(first(value, *_TIMES))
    return None if "embed" in (record.model or "") else record


def _is_reply(value: Json) -> bool:
    return any(isinstance(value.get(key), list | dict) for key in _REPLIES)


def _is_bare_reply(value: Json) -> bool:
    return not value.keys().isdisjoint(("choices", "candidates", "stop_reason"))


def _usage(value: Json) -> Usage | None:
    return usage_in(first(value, *_USAGES) or value)


PRODUCER = Producer("ledger", recognises, read)
