"""A rewritten request, back in a line of a log."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from ctxaudit.analysis.budget.fit import is_refused
from ctxaudit.apis import Json
from ctxaudit.readers import Record, SourcedCall
from ctxaudit.readers.producers.records import USAGE_KEYS
from ctxaudit.readers.producers.shared.usage import usage_if_any
from ctxaudit.readers.values import decoded

_REQUEST_KEYS = "request", "body", "params", "modelInput"
_ABOUT_OUTPUT = re.compile("output|completion|candidates|thoughts", re.IGNORECASE)
_SSE_DATA = re.compile(r"^(data: ?)(\{.*\})", re.MULTILINE)


def entry_for(outcome: SourcedCall, request: Json, *, stale_usage: bool) -> Json:
    """Our own records and batch inputs keep their shape; other envelopes, which may hold
    headers, become records.
    """
    value, record, call = outcome.entry.value, outcome.record, outcome.call
    assert isinstance(record, Record) and call
    key = next((key for key in _REQUEST_KEYS if key in value), None)
    if value is record.request:
        entry = dict(request)
    elif key and call.producer in ("records", "batch"):
        entry = value | {key: request}
    else:
        entry = _as_record(record, request)
    if is_refused(call) and request != record.request:  # it was another request that was refused
        return {key: field for key, field in entry.items() if key not in ("response", "status")}
    if stale_usage and record.response is not None:
        reply_key = "modelOutput" if key == "modelInput" else "response"
        entry[reply_key] = _without_input_usage(record.response)
    if stale_usage:
        beside = {key: decoded(entry[key]) for key in USAGE_KEYS if usage_if_any(entry.get(key))}
        entry |= _without_input_usage(beside)
    return entry


def _as_record(record: Record, request: Json) -> Json:
    moment = None if record.time is None else datetime.fromtimestamp(record.time, UTC).isoformat()
    named = request if "model" in request or not record.model else {"model": record.model} | request
    fields = {
        "timestamp": moment,
        "url": record.url,
        "status": record.status,
        "session_id": record.session,
        "prompt_id": record.prompt,
        "request": named,
        "response": record.response,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _without_input_usage(response: Any) -> Any:
    """In a reply, its stream's events, or the text of either."""
    if isinstance(response, str):
        return _SSE_DATA.sub(lambda line: line[1] + _event_without_usage(line[2]), response)
    if isinstance(response, list):
        return [_without_input_usage(event) for event in response]
    if not isinstance(response, dict):
        return response
    kept = dict(response)
    for key, value in response.items():
        if isinstance(value, dict) and key in USAGE_KEYS:
            kept[key] = {name: n for name, n in value.items() if _ABOUT_OUTPUT.search(name)}
        elif isinstance(value, dict) and key in ("message", "response", "metadata"):
            kept[key] = _without_input_usage(value)
    return kept


def _event_without_usage(data: str) -> str:
    try:
        return json.dumps(_without_input_usage(json.loads(data)))
    except ValueError:
        return data
