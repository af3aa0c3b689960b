"""Recorded HTTP traffic: which exchanges are calls, and their bodies as text."""

import base64
import json
import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from ctxaudit.apis import Unreadable, detect
from ctxaudit.readers.interface import Json, Record
from ctxaudit.readers.values import (
    decoded,
    epoch_seconds,
    first,
    mapping,
    mappings,
    name,
    whole_number,
)

VERTEX = "https://aiplatform.googleapis.com"

_GENERATES = re.compile(
    r"(/(messages|chat/completions|responses|converse(-stream)?|invoke(-with-response-stream)?)"
    r"|:(stream)?(generateContent|rawPredict))/?$",
    re.IGNORECASE,
)
_PROMPTS = ("messages", "contents", "input", "previous_response_id", "prompt/id")
_SESSION_HEADERS = ("x-claude-code-session-id", "session_id", "session-id", "helicone-session-id")
_EVENT_TYPE = re.compile(rb":event-type\x07..([A-Za-z]+)", re.DOTALL)
_GZIP = b"\x1f\x8b"
_LARGEST_BODY = 128 * 2**20


def is_generation(request: Json) -> bool:
    path = unquote(urlsplit(first(request, "url", "uri") or "").path)
    return str(request.get("method", "POST")).upper() == "POST" and bool(_GENERATES.search(path))


def is_other_work(url: str | None) -> bool:
    """Whether the URL is known to be for something else, such as counting tokens."""
    try:
        detect(None, None, url, None)
    except Unreadable:
        return True
    return False


def exchange(request: Json, body: Any, reply: Any, status: Any, time: Any) -> Record | None:
    """None for traffic that only shares a path with a model's API, such as a chat app's."""
    url = bare_url(first(request, "url", "uri"))
    body = _content(body)
    try:
        reply = _content(reply)
    except ValueError:  # the call was made all the same
        reply = None
    if isinstance(body, dict) and (first(body, *_PROMPTS) is None or "embed" in (url or "")):
        return None
    if body and not isinstance(body, dict):
        raise Unreadable("the request's body is not a JSON object")
    return Record(
        body or None,
        reply or None,
        url=url,
        status=whole_number(status) or None,
        time=epoch_seconds(time),
        session=_session(request.get("headers"), mapping(body)),
    )


def bare_url(url: Any) -> str | None:
    """Without its query and its user, where keys are passed."""
    if not (url and isinstance(url, str)):
        return None
    parts = urlsplit(url if "/" in url else f"https://{url}")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def origin(url: Any) -> str | None:
    """A gateway's upstream. Its path would suggest a format that the logged request is not in."""
    bare = bare_url(url)
    return bare and urlsplit(bare)._replace(path="").geturl()


def header(headers: Any, *wanted: str) -> str | None:
    pairs = [(h.get("name"), h.get("value")) for h in mappings(headers)] or mapping(headers).items()
    for key, value in pairs:
        if str(key).lower() in wanted:
            return name(value[0] if isinstance(value, list) and value else value)
    return None


def _session(headers: Any, body: Json) -> str | None:
    """Claude Code and Codex name their sessions in a header, or in the body."""
    user = first(body, "metadata/user_id")
    from_codex = "codex" in (header(headers, "originator") or "")
    return (
        header(headers, *_SESSION_HEADERS)
        or name(first(user, "session_id"))
        or name(str(user).partition("_session_")[2])
        or name(body.get("prompt_cache_key") if from_codex else None)
    )


def _content(body: Any) -> Any:
    if not isinstance(body, bytes):
        return decoded(body)
    if body.startswith(_GZIP):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, _LARGEST_BODY)
        except zlib.error:
            raise Unreadable("a compressed body is damaged") from None
    if _EVENT_TYPE.search(body, 0, 200):
        return list(_bedrock_events(body))
    return decoded(body.decode(errors="replace"))


def _bedrock_events(stream: bytes) -> Iterator[Json]:
    """A frame is its size, its headers' size, a checksum, headers, JSON and another checksum."""
    start = 0
    while start + 16 <= len(stream):
        size, header_size = struct.unpack_from(">II", stream, start)
        payload, end = start + 12 + header_size, start + size
        if not payload + 4 <= end <= len(stream):
            return
        if kind := _EVENT_TYPE.search(stream, start, payload):
            event = json.loads(stream[payload : end - 4])
            wrapped = kind[1] == b"chunk"
            yield (
                json.loads(base64.b64decode(event["bytes"]))
                if wrapped
                else {kind[1].decode(): event}
            )
        start = end
