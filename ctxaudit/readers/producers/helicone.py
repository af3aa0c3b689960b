"""Helicone's request exports."""

from ctxaudit.readers.interface import Json, Producer, Record, Usage
from ctxaudit.readers.producers.shared.http import header, is_other_work, origin
from ctxaudit.readers.producers.shared.usage import best_usage, usage_in
from ctxaudit.readers.values import decoded, epoch_seconds, first, mapping, name, whole_number

_HTTP_STATUSES = {str(status): status for status in range(200, 600)}  # Helicone's own are negative


def recognises(value: Json) -> bool:
    return "request_created_at" in value and "response_status" in value


def read(row: Json) -> Record | None:
    model = name(row.get("request_model")) or name(row.get("response_model"))
    answered_by_helicone = str(row.get("cache_reference_id") or "").strip("0-")
    path = name(row.get("target_url")) or name(row.get("request_path")) or ""
    if answered_by_helicone or "embed" in (model or "") or is_other_work(path):
        return None
    body, reply = mapping(row.get("request_body")), decoded(row.get("response_body")) or None
    request_id = name(row.get("request_id"))
    properties = first(row, "request_properties", "properties")
    return Record(
        body if first(body, "messages", "contents", "input") else None,
        reply,
        model=model,
        url=origin(row.get("target_url")),
        status=_HTTP_STATUSES.get(str(row["response_status"])),
        time=epoch_seconds(row["request_created_at"]),
        usage=best_usage(reply, None) or _usage(row, path),
        identity=request_id and f"helicone {request_id}",
        session=header(properties, "helicone-session-id"),
        fields={"user": row.get("request_user_id"), "properties": properties},
    )


def _usage(row: Json, path: str) -> Usage | None:
    """`prompt_tokens` is the provider's own figure, and Anthropic's leaves out the cache."""
    is_messages = "/v1/messages" in path or "/anthropic/models/" in path
    if is_messages or (row.get("provider") == "ANTHROPIC" and "/chat/" not in path):
        keys = "prompt_tokens", "prompt_cache_read_tokens", "prompt_cache_write_tokens"
        row = row | {"prompt_tokens": sum(whole_number(row.get(key)) or 0 for key in keys)}
    return usage_in(row)


PRODUCER = Producer("helicone", recognises, read)
