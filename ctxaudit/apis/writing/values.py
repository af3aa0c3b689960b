"""New text into the JSON node that held the old."""

from base64 import b64encode
from typing import Any

from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import as_object, dumps

_TEXT_KEYS = ("text", "data", "refusal", "arguments", "input", "args", "json", "content")
_SCHEMA_KEYS = (
    *("parametersJsonSchema", "parameters_json_schema"),
    *("parameters", "input_schema", "json"),
)


def with_text(node: Json, old: str, new: str) -> Json | None:
    """A copy with `new` wherever the format keeps the text; None if it cannot be put there."""
    for key, value in node.items():
        if key in _TEXT_KEYS and (changed := _in_place_of(value, old, new)) is not None:
            return node | {key: changed}
        if key == "bytes" and old:
            return node | {key: b64encode(new.encode(errors="replace")).decode()}
    for key, value in node.items():
        if isinstance(value, dict) and (inner := with_text(value, old, new)):
            return node | {key: inner}
    return None


def _in_place_of(value: Any, old: str, new: str) -> Any:
    if value == old:
        return new
    if dumps(value) == old:
        return as_object(new)
    is_passages = isinstance(value, list) and value and isinstance(value[0], dict)
    return [value[0] | {"text": new}] if is_passages and "text" in value[0] else None


def with_definition(node: Json, neutral: Json) -> Json:
    """A copy of a tool entry with another description and schema."""
    for key in ("function", "custom", "toolSpec", "inputSchema"):
        if isinstance(node.get(key), dict):
            node = node | {key: with_definition(node[key], neutral)}
    if "name" in node and (node.get("description") or "") != neutral["description"]:
        node = node | {"description": neutral["description"]}
    schema = next((key for key in _SCHEMA_KEYS if node.get(key)), None)
    return node | {schema: neutral["parameters"]} if schema else node


def with_field(node: Json, path: str, value: Any) -> Json:
    """A copy with the field at a dotted path set, or removed when the value is None."""
    key, _, rest = path.partition(".")
    if rest:
        value = with_field(node.get(key) or {}, rest, value) or None
    if value is None:
        return {name: kept for name, kept in node.items() if name != key}
    return node | {key: value}
