"""vcrpy cassettes."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.producers.shared.fields import attempts, first, mapping
from ctxaudit.readers.producers.shared.http import exchange, header, is_generation
from ctxaudit.readers.record import Record


def recognises(value: Json) -> bool:
    return "interactions" in value and "version" in value


def read(entries: Iterable[Entry]) -> Iterator[Record | Skip]:
    for entry in entries:
        yield from attempts(_call, entry, entry.value["interactions"])


def _call(line: int, interaction: Json) -> Record | None:
    request, response = interaction["request"], mapping(interaction.get("response"))
    if not is_generation(request):
        return None
    status = first(response, "status/code", "status_code")
    time = header(response.get("headers"), "date")
    return exchange(line, request, _body(request), _body(response), status, time)


def _body(message: Json) -> Any:
    body = first(message, "parsed_body", "body", "content")
    return body.get("string", body) if isinstance(body, dict) else body


PRODUCER = Producer("vcr", recognises, read)
