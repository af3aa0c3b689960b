"""OTLP, Tempo, Jaeger and flat dumps, to one kind of span."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxaudit.readers.interface import Json
from ctxaudit.readers.values import decoded, first, mapping, mappings, name

_CONTAINERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "traces", "trace", "data", "result", "spans"),
)
SPAN_IDS = ("spanId", "spanID", "span_id", "context.span_id", "context/span_id")
_STATUSES = ("status/code", "status/status_code", "status_code")
_LISTED = ("message", "message_content", "document", "tool", "tool_call")
_TELLTALES = frozenset((*_CONTAINERS, *SPAN_IDS, "context"))


class OtelSpan(NamedTuple):
    attributes: Json  # by dotted name
    events: list[tuple[str, Json]]
    error: str | None
    incomplete: bool  # the SDK dropped some of its attributes


def holds_spans(value: Json) -> bool:
    if _TELLTALES.isdisjoint(value):
        return False
    return "resourceSpans" in value or any(map(is_span, contents(value)))


def contents(value: Json) -> Iterator[Json]:
    """The spans in an envelope, each after the containers that it lies in."""
    if isinstance(rows := value.get("context.span_id"), dict):  # a dataframe, column by column
        yield from ({key: cells.get(row) for key, cells in value.items()} for row in rows)
        return
    yield value
    for key in () if is_span(value) else _CONTAINERS:
        inside = value.get(key)
        for item in [inside] if isinstance(inside, dict) else mappings(inside):
            yield from contents(item)


def is_span(value: Json) -> bool:
    """By its keys, since a span whose id or time is null is a span still."""
    if value.keys().isdisjoint(SPAN_IDS) and first(value, *SPAN_IDS) is None:
        return False
    is_jaegers = "spanID" in value and "tags" in value
    return is_jaegers or any(key.startswith(("attributes", "startTimeU")) for key in value)


def span_of(raw: Json) -> OtelSpan:
    attributes = attributes_in(first(raw, "attributes", "tags"))
    columns = {
        k.removeprefix("attributes."): v for k, v in raw.items() if k.startswith("attributes.")
    }
    attributes |= attributes_in(columns)
    status = str(first(raw, *_STATUSES) or attributes.get("otel.status_code"))
    message = first(raw, "status/message", "status/description", "status_message")
    return OtelSpan(
        attributes=attributes,
        events=list(map(_event, mappings(first(raw, "events", "span_events", "logs")))),
        error=name(message) or "error" if status == "2" or "ERROR" in status else None,
        incomplete=bool(first(raw, "droppedAttributesCount", "dropped_attributes_count")),
    )


def under(attributes: Json, prefix: str) -> Any:
    """The value that was flattened into the names that begin with `prefix`."""
    if prefix in attributes:
        return decoded(attributes[prefix])
    start = prefix + "."
    tree: Json = {}
    for key, value in attributes.items():
        if key.startswith(start):
            *path, leaf = key.removeprefix(start).split(".")
            branch = tree
            for step in path:
                branch = branch.setdefault(step, {})
            branch[leaf] = value
    return _listed(tree) or None


def _listed(tree: Any) -> Any:
    """Numbered keys become a list, with a None for each break in the numbering."""
    if not isinstance(tree, dict):
        return tree
    if not all(key.isdecimal() for key in tree):
        return {key: _listed(value) for key, value in tree.items()}
    items: list[Any] = []
    for key in sorted(tree, key=int):
        follows = int(key) == 0 or str(int(key) - 1) in tree
        items += [_listed(tree[key])] if follows else [None, _listed(tree[key])]
    return items


def _event(raw: Json) -> tuple[str, Json]:
    attributes = attributes_in(first(raw, "attributes", "fields"))
    return str(first(raw, "name", "event_name") or attributes.get("event")), attributes


def attributes_in(logged: Any) -> Json:
    logged = decoded(logged)
    if isinstance(logged, list):
        logged = {item["key"]: _plain(item.get("value")) for item in mappings(logged)}
    return dict(_flattened(mapping(logged), ""))


def _flattened(fields: Json, prefix: str) -> Iterator[tuple[str, Any]]:
    """Phoenix nests the names that SDKs write flat. An empty cell of a dataframe is NaN."""
    for key, value in fields.items():
        if isinstance(value, dict) and not key.startswith("mlflow."):
            yield from _flattened(value, f"{prefix}{key}.")
        elif _is_nested_list(value):
            yield from _flattened({str(n): item for n, item in enumerate(value)}, f"{prefix}{key}.")
        elif value is not None and value == value:
            yield prefix + key, value


def _is_nested_list(value: Any) -> bool:
    items = mappings(value) if isinstance(value, list) else []
    return any(key.partition(".")[0] in _LISTED for item in items for key in item)


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [_plain(item) for item in first(inner, "values") or []]
    if kind.startswith("kvlist"):
        return {item["key"]: _plain(item.get("value")) for item in mappings(first(inner, "values"))}
    return inner
