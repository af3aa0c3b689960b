"""OpenAI and Anthropic batch files. Requests and results are joined once every file is read."""

from collections.abc import Iterable, Iterator

from ctxaudit.apis import Json
from ctxaudit.readers.identity import BATCH_REQUEST, BATCH_RESULT
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.producers.shared.fields import (
    attempts,
    first,
    mapping,
    mappings,
    whole_number,
)
from ctxaudit.readers.producers.shared.http import bare_url, is_generation
from ctxaudit.readers.producers.shared.observed import failure
from ctxaudit.readers.record import Record

_PAYLOADS = frozenset({"body", "params", "response", "result", "error"})


def recognises(value: Json) -> bool:
    if "requests" in value:
        return any("custom_id" in item for item in mappings(value["requests"]))
    return "custom_id" in value and not _PAYLOADS.isdisjoint(value)


def read(entries: Iterable[Entry]) -> Iterator[Record | Skip]:
    for entry in entries:
        yield from attempts(_line, entry, entry.value.get("requests"))


def _line(line: int, item: Json) -> Record | None:
    return _request(line, item) if first(item, "body", "params") else _result(line, item)


def _request(line: int, item: Json) -> Record | None:
    if "url" in item and not is_generation(item):
        return None
    return Record(
        line,
        mapping(first(item, "body", "params")),
        api="anthropic" if "params" in item else None,
        url=bare_url(item.get("url")),
        identity=f"{BATCH_REQUEST}{item['custom_id']}",
        tier="batch",
    )


def _result(line: int, item: Json) -> Record | None:
    reply = first(item, "response/body", "result/message")
    if first(reply, "object") == "list":  # embeddings
        return None
    error = first(item, "error", "result/error/error", "result/error", "result/type")
    return Record(
        line,
        None,
        reply or failure(error or "no result"),
        status=whole_number(first(item, "response/status_code")),
        identity=f"{BATCH_RESULT}{item['custom_id']}",
        tier="batch",
    )


PRODUCER = Producer("batch", recognises, read)
