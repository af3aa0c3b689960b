"""One generation call, from its request to its record."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from httpx2 import DecodingError, Request, Response, SSEError

from ctxaudit.apis.streams import sse_data
from ctxaudit.capture.redaction import credentials_of, redacted
from ctxaudit.capture.tape import Tape

VERSION = 1

_GENERATION = re.compile(
    r"(/chat/completions|/responses|/v1/messages|/interactions"
    r"|:generateContent|:streamGenerateContent)/?$"
)
_LAST_EVENT = re.compile(
    rb'^(data: ?\[DONE\]|(event: ?|data: ?\{"type": ?")'
    rb"(message_stop|error|interaction\.completed|response\.(completed|incomplete|failed))\b)",
    re.MULTILINE,
)


def is_generation(method: str, path: str) -> bool:
    return method == "POST" and _GENERATION.search(path) is not None


class Exchange:
    def __init__(self, request: Request, started: datetime, tape: Tape) -> None:
        self._request = request
        self._started = started
        self._tape = tape
        self._status: int | None = None
        self._streamed = False
        self._reply = bytearray()
        self._whole_events = 0  # where the last complete event of `_reply` ends
        self._saved = False

    def begin(self, status: int, content_type: str) -> None:
        self._status = status
        self._streamed = content_type.startswith("text/event-stream")

    def receive(self, chunk: bytes) -> None:
        """Saves on a stream's last event: clients stop there, before the connection ends."""
        seam = max(len(self._reply) - 2, 0)
        self._reply += chunk
        end = max(self._reply.rfind(b"\n\n", seam), self._reply.rfind(b"\n\r\n", seam))
        if self._streamed and end >= 0:
            if _LAST_EVENT.search(self._reply, self._whole_events, end):
                self.save()
            self._whole_events = end

    def save(self) -> None:
        """Writes the record, once, with as much of the reply as has arrived."""
        if self._saved:
            return
        self._saved = True
        try:
            self._tape.write(redacted(self._record(), credentials_of(self._request)))
        except (ValueError, DecodingError, RecursionError):
            self._tape.unreadable += 1

    def _record(self) -> dict[str, Any]:
        sent = self._request
        # A Response is the library's way to undo a Content-Encoding.
        body = Response(200, headers=sent.headers, content=sent.content).json()
        if not isinstance(body, dict):
            raise ValueError("not a JSON object")
        record = {
            "version": VERSION,
            "timestamp": self._started.astimezone(UTC).isoformat(timespec="microseconds"),
            "url": str(sent.url.copy_with(query=None)),
            "status": self._status,
            "request": body,
            "response": self._response() if self._reply else None,
        }
        return {key: value for key, value in record.items() if value is not None}

    def _response(self) -> Any:
        try:
            if not self._streamed:
                return json.loads(self._reply)
            events = sse_data(bytes(self._reply))
            return [json.loads(data) for data in events if data not in ("", "[DONE]")]
        except (ValueError, SSEError):
            return self._reply.decode(errors="replace")
