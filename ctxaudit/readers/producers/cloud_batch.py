"""Gemini, Vertex AI and Bedrock batch files. The last two repeat each request in its result."""

from ctxaudit.readers.identity import BATCH_REQUEST, BATCH_RESULT
from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.http import VERTEX
from ctxaudit.readers.producers.shared.observed import failure
from ctxaudit.readers.values import epoch_seconds, first, mapping, name

_BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com"
_TELLTALES = frozenset({"key", "custom_id", "processed_time", "modelInput"})
_GEMINI_KEYS = frozenset({"key", "request", "response", "error"})
_OF_GEMINI = (
    *("request/contents", "response/candidates", "response/usageMetadata"),
    "error/code",
)


def recognises(value: Json) -> bool:
    """Strictly, since a record of our own also has a `request`, and any keys beside it."""
    if _TELLTALES.isdisjoint(value):
        return False
    if "modelInput" in value or _is_vertex(value):
        return True
    is_keyed = "key" in value and len(value) == 2 and _GEMINI_KEYS.issuperset(value)
    return is_keyed and first(value, *_OF_GEMINI) is not None


def _is_vertex(row: Json) -> bool:
    if "request" not in row:
        return False
    if "processed_time" in row:
        return isinstance(row.get("status"), str)
    for_claude = str(first(row, "request/anthropic_version")).startswith("vertex")
    return "custom_id" in row and (for_claude or row.get("status") == "")


def read(row: Json) -> Record:
    error = row.get("error") or row.get("status")
    reply = first(row, "response", "modelOutput") or (failure(error) if error else None)
    key = name(first(row, "key", "custom_id", "recordId"))
    return Record(
        mapping(first(row, "request", "modelInput")) or None,
        reply,
        url=_BEDROCK if "modelInput" in row else VERTEX if _is_vertex(row) else None,
        time=epoch_seconds(row.get("processed_time")),
        identity=key and f"{BATCH_RESULT if reply else BATCH_REQUEST}{key}",
        tier="batch",
    )


PRODUCER = Producer("batch", recognises, read)
