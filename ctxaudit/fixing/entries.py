"""Changed calls as a log, whose scan gives the bill that they were priced at."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ctxaudit.analysis.budget.fit import is_too_large
from ctxaudit.analysis.log import Log
from ctxaudit.apis import Json, projected
from ctxaudit.catalog import Catalog
from ctxaudit.engine import Evaluation
from ctxaudit.errors import UsageError
from ctxaudit.fixing.requests import Request, Requests
from ctxaudit.readers.producers import text as text_prompts
from ctxaudit.readers.producers.records import USAGE_KEYS
from ctxaudit.readers.producers.shared.usage import usage_if_any
from ctxaudit.readers.values import decoded
from ctxaudit.replay import Tokens, cost_of, is_charged
from ctxaudit.trace import Call, Usage

_REQUEST_KEYS = "request", "body", "params", "modelInput"
_MODEL_KEYS = "model", "modelVersion"
_STILL_TRUE = re.compile("output|completion|candidates|thoughts|_tier|_geo", re.IGNORECASE)
_SSE_DATA = re.compile(r"^(data: ?)(\{.*\})", re.MULTILINE)


def write_log(log: Log, requests: Requests, evaluation: Evaluation, suffix: str) -> Iterator[str]:
    """The text of a file with that suffix: JSONL, or a lone request as it came."""
    if not requests.held:
        raise UsageError("nothing to write: the log does not hold its requests as sent.")
    first, is_alone = evaluation.calls[0], len(evaluation.calls) == 1
    if is_alone and first.producer == text_prompts.NAME and suffix in text_prompts.SUFFIXES:
        yield "\n\n".join(block.text.rstrip() for block in first.system) + "\n"
        return
    indent = 2 if suffix == ".json" and is_alone else None
    for entry in _entries(log, requests, evaluation):
        text = json.dumps(entry, ensure_ascii=False, indent=indent)
        # A lone surrogate has no UTF-8, and stays an escape.
        yield text.encode(errors="backslashreplace").decode() + "\n"


def projected_usage(call: Call, tokens: Tokens, catalog: Catalog) -> Usage:
    """What the provider would have logged for a changed call."""
    logged = call.usage or Usage(0)
    output = None if call.output_tokens is None else tokens.output
    usage = Usage(tokens.input, output, tokens.read, tokens.write, tokens.long_write)
    context = logged.context and call.input_tokens
    cost = cost_of(call, tokens, catalog) if is_charged(call, catalog) else None
    return usage._replace(reasoning=logged.reasoning, context=context, projected=True, cost=cost)


def _entries(log: Log, requests: Requests, evaluation: Evaluation) -> Iterator[Json]:
    priced = list(zip(evaluation.calls, evaluation.tokens, strict=True))
    now = {call.number: (call, tokens) for call, tokens in priced}
    # Neither a stand-in for a summary nor a cache that is turned off can be replayed from a body.
    changes = (each.remedy.change for each in evaluation.effects)
    is_replayable = evaluation.variant.caching and all(change.writable for change in changes)
    for request in requests.rewritten(evaluation.calls):
        old, entry = request.call, _entry(request)
        call, tokens = now[old.number]
        is_stale = call != old or tokens != log.replay.billed[old.number]
        # An envelope that becomes a record leaves behind the usage that was not in its reply.
        is_stale |= old.producer != "records" and bool(request.record.usage)
        if is_too_large(old) and request.after != request.before:  # another request was refused
            entry = {
                key: field for key, field in entry.items() if key not in ("response", "status")
            }
        elif _was_answered_apart(request) and not old.rejected:
            entry |= _projection(call, tokens, log.catalog)
        elif is_stale and not old.rejected and (old.usage or not is_replayable):
            entry = _without_billed_input(entry, request, call.model != old.model)
            if not is_replayable or (old.usage and old.usage.input):
                entry |= _projection(call, tokens, log.catalog)
        yield entry
    for call, tokens in priced:
        if call.number < 0:  # added by a change, and known only by its size
            messages = [{"role": block.role, "content": block.text} for block in call.messages]
            body = {"model": call.model, "messages": messages}
            entry = _known({"timestamp": _moment(call.time), "request": body})
            yield entry | _projection(call, tokens, log.catalog)


def _was_answered_apart(request: Request) -> bool:
    """Its reply was on a line of its own, which is not written."""
    record = request.record
    return request.call.output_tokens is not None and not (record.response or record.usage)


def _projection(call: Call, tokens: Tokens, catalog: Catalog) -> Json:
    usage = projected_usage(call, tokens, catalog)
    return {projected.KEY: projected.write(usage, call.options.tier)}


def _entry(request: Request) -> Json:
    """Our own records and batch inputs keep their shape; other envelopes, which may hold
    headers, become records.
    """
    value, record, body = request.entry, request.record, request.after
    producer = request.call.producer
    key = next((key for key in _REQUEST_KEYS if key in value), None)
    if value is record.request:
        return dict(body)
    if key and (producer == "records" or (producer == "batch" and not request.call.usage)):
        return {**value, key: body}
    fields = {
        "timestamp": _moment(record.time),
        "url": record.url,
        "status": record.status,
        "session_id": record.session,
        "prompt_id": record.prompt,
        "request": body if "model" in body or not record.model else {"model": record.model} | body,
        "response": record.response,
    }
    return _known(fields)


def _known(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def _moment(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).isoformat()


def _without_billed_input(entry: Json, request: Request, is_moved: bool) -> Json:
    """A call that is moved to another model also loses what names the old one."""
    record, dropped = request.record, _MODEL_KEYS if is_moved else ()
    beside = {key: decoded(entry[key]) for key in USAGE_KEYS if usage_if_any(entry.get(key))}
    entry = entry | _stripped(beside, ())
    if record.response is not None:
        entry["response"] = _stripped(record.response, dropped)
    return {key: value for key, value in entry.items() if not (is_moved and key == "url")}


def _stripped(response: Any, dropped: tuple[str, ...]) -> Any:
    """A reply, its stream's events or the text of either, without the input's figures."""
    if isinstance(response, str):
        return _SSE_DATA.sub(lambda line: line[1] + _stripped_event(line[2], dropped), response)
    if isinstance(response, list):
        return [_stripped(event, dropped) for event in response]
    if not isinstance(response, dict):
        return response
    kept = {key: value for key, value in response.items() if key not in dropped}
    for key, value in response.items():
        if isinstance(value, dict) and key in USAGE_KEYS:
            kept[key] = {name: n for name, n in value.items() if _STILL_TRUE.search(name)}
        elif isinstance(value, dict) and key in ("message", "response", "metadata"):
            kept[key] = _stripped(value, dropped)
    return kept


def _stripped_event(data: str, dropped: tuple[str, ...]) -> str:
    try:
        return json.dumps(_stripped(json.loads(data), dropped))
    except ValueError:
        return data
