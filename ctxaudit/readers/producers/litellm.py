"""LiteLLM's standard logging payloads and spend logs."""

import re

from ctxaudit.apis import picodollars
from ctxaudit.readers.interface import Gap, Json, Producer, Record
from ctxaudit.readers.producers.shared.http import origin
from ctxaudit.readers.producers.shared.observed import is_request, observed
from ctxaudit.readers.producers.shared.usage import usage_in
from ctxaudit.readers.values import decoded, epoch_seconds, first, mapping, name

_GENERATES = re.compile(r"completion|responses$|messages$|generate_content|pass_?through|^$")
_CHAT = ("completion", "acompletion")
_FIELDS = {
    "user": ("end_user", "user"),
    "team": ("metadata/user_api_key_team_alias", "team_id", "metadata/user_api_key_team_id"),
    "key_alias": ("metadata/user_api_key_alias",),
    "tags": ("request_tags",),
    "metadata": ("metadata/spend_logs_metadata", "metadata/requester_metadata"),
}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def recognises(value: Json) -> bool:
    if "spend" in value:
        return "request_id" in value
    return "response_cost" in value and "call_type" in value


def read(row: Json) -> Record | None:
    answered_by_litellm = str(row.get("cache_hit")).lower() == "true"
    if answered_by_litellm or not _GENERATES.search(row.get("call_type") or ""):
        return None
    settings, prompt = mapping(row.get("model_parameters")), _prompt(row)
    usage = usage_in(first(row, "metadata/usage_object")) or usage_in(row)
    error = first(row, "error_str", "metadata/error_information") or "failure"
    failed = row.get("status") == "failure"
    usage, error = (None, error) if failed else (usage, None)
    record = observed(prompt, row.get("response"), settings, usage, error)
    if row.get("call_type") in _CHAT:  # though its tools may be logged as translated
        record.api = "openai-chat"
    logged = repr(record.request)
    if "redacted-by-litellm" in logged:
        record.request = None
    if "litellm_truncated" in logged:
        record.gaps |= {Gap.CONTENT, Gap.EXACT_TEXT}
    record.model, record.url = name(row.get("model")), origin(row.get("api_base"))
    record.cost = picodollars(first(row, "response_cost", "spend"))
    record.time = epoch_seconds(row.get("startTime"))
    record.fields = {key: decoded(first(row, *paths)) for key, paths in _FIELDS.items()}
    if call_id := first(row, "request_id", "id"):
        record.identity = f"litellm {call_id} {record.time}"
    # Unless the client names a session, each call gets a new UUID: shared history says more.
    session = name(first(row, "session_id", "trace_id"))
    record.session = None if record.request and _UUID.fullmatch(session or "") else session
    return record


def _prompt(row: Json) -> object:
    received = mapping(row.get("proxy_server_request"))
    if is_request(body := received.get("body", received)):
        return body
    settings, messages = mapping(row.get("model_parameters")), decoded(row.get("messages"))
    # Other call types, and a log without the parameters, leave part of the request out.
    if settings and messages and row.get("call_type") in _CHAT:
        return settings | {"model": row.get("model"), "messages": messages}
    return messages or None


PRODUCER = Producer("litellm", recognises, read)
