"""OpenAI and Anthropic batch files. Requests and results are joined once every file is read."""

from ctxaudit.readers.identity import BATCH_REQUEST, BATCH_RESULT
from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.http import bare_url, is_generation
from ctxaudit.readers.producers.shared.observed import failure
from ctxaudit.readers.values import first, mapping, mappings, whole_number

_PAYLOADS = frozenset({"body", "params", "response", "result", "error"})


def recognises(value: Json) -> bool:
    if "requests" in value:
        return any("custom_id" in item for item in mappings(value["requests"]))
    return "custom_id" in value and not _PAYLOADS.isdisjoint(value)


def read(item: Json) -> Record | None:
    return _request(item) if first(item, "body", "params") else _result(item)


def _request(item: Json) -> Record | None:
    if "url" in item and not is_generation(item):
        return None
    return Record(
        mapping(first(item, "body", "params")),
        api="anthropic" if "params" in item else None,
        url=bare_url(item.get("url")),
        identity=f"{BATCH_REQUEST}{item['custom_id']}",
        tier="batch",
    )


def _result(item: Json) -> Record | None:
    reply = first(item, "response/body", "result/message")
    if first(reply, "object") == "list":  # embeddings
        return None
    error = first(item, "error", "result/error/error", "result/error", "result/type")
    return Record(
        None,
        reply or failure(error or "no result"),
        status=whole_number(first(item, "response/status_code")),
        identity=f"{BATCH_RESULT}{item['custom_id']}",
        tier="batch",
    )


PRODUCER = Producer("batch", recognises, read, lambda value: value.get("requests", [value]))
