"""HTTP archives, from browsers, proxies and Polly.JS."""

import base64
from contextlib import suppress
from typing import Any

from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.http import exchange, is_generation
from ctxaudit.readers.values import decoded, first, mapping, mappings


def recognises(value: Json) -> bool:
    return "startedDateTime" in value or ("log" in value and "entries" in mapping(value["log"]))


def _exchanges(value: Json) -> list[Json]:
    return mappings(first(value, "log/entries")) if "log" in value else [value]


def read(item: Json) -> Record | None:
    request, response = item["request"], mapping(item.get("response"))
    if not is_generation(request):
        return None
    body, reply = _body(request.get("postData")), None
    with suppress(ValueError):  # a reply that was cut short leaves a call with none
        reply = _body(response.get("content"))
    return exchange(request, body, reply, response.get("status"), item.get("startedDateTime"))


def _body(content: Any) -> Any:
    text = first(content, "text")
    chunks = decoded(text)  # Polly.JS keeps a compressed body as an array of its chunks
    if text and first(content, "encoding") == "base64":
        return b"".join(map(base64.b64decode, chunks if isinstance(chunks, list) else [text]))
    if first(content, "_isBinary"):
        return b"".join(map(bytes.fromhex, chunks if isinstance(chunks, list) else [text]))
    return chunks


PRODUCER = Producer("har", recognises, read, _exchanges)
