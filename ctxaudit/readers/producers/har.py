"""HTTP archives, from browsers, proxies and Polly.JS."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.producers.shared.fields import attempts, decoded, first, mapping
from ctxaudit.readers.producers.shared.http import exchange, is_generation
from ctxaudit.readers.record import Record


def recognises(value: Json) -> bool:
    return "startedDateTime" in value or ("log" in value and "entries" in mapping(value["log"]))


def read(entries: Iterable[Entry]) -> Iterator[Record | Skip]:
    for entry in entries:
        yield from attempts(_call, entry, first(entry.value, "log/entries"))


def _call(line: int, item: Json) -> Record | None:
    request, response = item["request"], mapping(item.get("response"))
    if not is_generation(request):
        return None
    body, reply = _body(request.get("postData")), None
    with suppress(ValueError):  # a reply that was cut short leaves a call with none
        reply = _body(response.get("content"))
    return exchange(line, request, body, reply, response.get("status"), item.get("startedDateTime"))


def _body(content: Any) -> Any:
    text = first(content, "text")
    chunks = decoded(text)  # Polly.JS keeps a compressed body as an array of its chunks
    if text and first(content, "encoding") == "base64":
        return b"".join(map(base64.b64decode, chunks if isinstance(chunks, list) else [text]))
    if first(content, "_isBinary"):
        return b"".join(map(bytes.fromhex, chunks if isinstance(chunks, list) else [text]))
    return chunks


PRODUCER = Producer("har", recognises, read)
