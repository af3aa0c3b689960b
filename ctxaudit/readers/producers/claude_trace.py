"""Proxy logs in the style of claude-trace: one HTTP exchange a line."""

from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.http import exchange, is_generation
from ctxaudit.readers.producers.shared.usage import response_in
from ctxaudit.readers.values import decoded, first, mapping, mappings


def recognises(value: Json) -> bool:
    request = value.get("request")
    return (
        isinstance(request, dict)
        and "url" in request
        and ("body" in request or "headers" in request or "method" in request)
    )


def read(value: Json) -> Record | None:
    request, response = value["request"], mapping(value.get("response"))
    if not is_generation(request):
        return None
    status = first(response, "status_code", "status")
    time = first(value, "request/timestamp", "timestamp", "logged_at")
    return exchange(request, request.get("body"), _reply(response), status, time)


def _reply(response: Json) -> object:
    """`body` comes last, since some proxies rewrite it in another provider's shape."""
    events = [decoded(event.get("data", event)) for event in mappings(response.get("events"))]
    copies = [c for c in (response.get("body_raw"), mappings(events), response.get("body")) if c]
    if len(copies) > 1:
        copies.sort(key=lambda copy: response_in(copy).usage is None)
    return copies[0] if copies else None


PRODUCER = Producer("claude-trace", recognises, read)
