"""vcrpy cassettes."""

from typing import Any

from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.http import exchange, header, is_generation
from ctxaudit.readers.values import first, mapping


def recognises(value: Json) -> bool:
    return "interactions" in value and "version" in value


def read(interaction: Json) -> Record | None:
    request, response = interaction["request"], mapping(interaction.get("response"))
    if not is_generation(request):
        return None
    status = first(response, "status/code", "status_code")
    time = header(response.get("headers"), "date")
    return exchange(request, _body(request), _body(response), status, time)


def _body(message: Json) -> Any:
    body = first(message, "parsed_body", "body", "content")
    return body.get("string", body) if isinstance(body, dict) else body


PRODUCER = Producer("vcr", recognises, read, lambda value: value["interactions"])
