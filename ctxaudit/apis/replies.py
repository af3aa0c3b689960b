"""Whatever came back: a reply, a stream or an error, in any format's shape."""

import json
import re
from contextlib import suppress
from typing import Any

from ctxaudit.apis import parts
from ctxaudit.apis.api import Json, Response
from ctxaudit.apis.detection import CHAT, reply_format
from ctxaudit.apis.fields import as_object, word
from ctxaudit.apis.outcome import answer
from ctxaudit.apis.registry import APIS, Api, checked
from ctxaudit.apis.streams import assemble, is_sse, sse_events
from ctxaudit.trace import Stop

MAX_ERROR_LENGTH = 400
_ENVELOPE = frozenset({"error", "message", "Message", "usage", "role"})
_OLLAMA_STREAM = re.compile(r'\{"model":.*"done": ?false\}\r?\n')


def read_response(api: Api, response: object, status: int | None) -> Response | None:
    """A reply or an error, in any format's shape, whole or streamed (SSE text or events)."""
    if response is None and not status:
        return None
    body = response if type(response) is dict else checked("response", _whole, response)
    if status and status >= 400:
        return Response(error=_error(body) or f"HTTP {status}", status=status)
    if isinstance(body, str):
        # A NUL means a binary stream, which is not what the model said.
        return Response([parts.text(body, "assistant")]) if body and "\0" not in body else None
    if not isinstance(body, dict):
        return None
    reply = _reply(api, body)
    if not body.get("error"):
        return reply
    # What was written before a stream broke off has been paid for.
    return (
        reply._replace(stop=Stop.OTHER) if reply.parts else Response(error=_error(body) or "error")
    )


def _whole(response: Any) -> Any:
    if isinstance(response, bytes):
        response = response.decode(errors="replace")
    if not isinstance(response, str):
        return assemble(response) if isinstance(response, list) else response
    if is_sse(response):
        return assemble(sse_events(response))
    if _OLLAMA_STREAM.match(response):
        return assemble(list(map(as_object, response.splitlines())))
    with suppress(ValueError):
        body = json.loads(response)
        body = assemble(body) if isinstance(body, list) else body
        if reply_format(body) or (isinstance(body, dict) and not _ENVELOPE.isdisjoint(body)):
            return body
    return response  # what the model said, which may itself be JSON


def _reply(api: Api, body: Json) -> Response:
    if name := reply_format(body):
        return APIS[name].response(body)
    if "done" in body and isinstance(body.get("message"), dict):  # Ollama's own
        choice = {"message": body["message"], "finish_reason": body.get("done_reason")}
        return APIS[CHAT].response(body | {"choices": [choice], "usage": body})
    if "content" in body or "tool_calls" in body:
        return APIS[CHAT].response(body | {"choices": [{"message": body}]})
    if "parts" in body:
        return Response(api.message(body | {"role": "assistant"}))
    return checked("response", answer, body, (), None)


def _error(body: Any) -> str:
    """The provider's code and message."""
    error = (body.get("error") or body) if isinstance(body, dict) else body
    if isinstance(error, dict):
        code = next(
            filter(None, (word(error, k) for k in ("code", "status", "type", "__type"))), ""
        )
        said = word(error, "message") or word(error, "Message") or word(error, "detail")
        error = ": ".join(filter(None, (code, said)))
    return " ".join(error.split())[:MAX_ERROR_LENGTH] if isinstance(error, str) else ""
