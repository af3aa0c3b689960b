"""JSON Schemas as a prompt holds them."""

import json
from typing import Any

Schema = dict[str, Any]

MAX_DEPTH = 24
# References that fan out at every level would otherwise take exponential time.
MAX_EXPANSIONS = 200

_UNIONS = ("anyOf", "any_of", "oneOf", "allOf")
_NAMED = ("properties", "$defs", "definitions")
_plainly = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def literal(value: object, **style: Any) -> str:
    return json.dumps(value, ensure_ascii=False, **style) if style else _plainly(value)


def reduced(schema: Any, keywords: tuple[str, ...], *, inline: bool = True) -> Schema:
    """A schema with these keywords and no others, in which every subschema is an object.

    With `inline`, a reference gives way to its target, unless it is within that target.
    """
    expansions = MAX_EXPANSIONS if inline else 0

    def visit(node: Any, within: tuple[str, ...], depth: int) -> Schema:
        nonlocal expansions
        if not isinstance(node, dict) or depth > MAX_DEPTH:
            return {}
        kept: Schema = {}
        reference = node.get("$ref")
        if expansions and isinstance(reference, str) and reference not in within:
            expansions -= 1
            kept = visit(_target(schema, reference), (*within, reference), depth + 1)
        for key, value in node.items():
            if key not in keywords:
                continue
            if key in _NAMED:
                named = value.items() if isinstance(value, dict) else ()
                kept[key] = {name: visit(inner, within, depth + 1) for name, inner in named}
            elif key in _UNIONS:
                options = value if isinstance(value, list) else ()
                kept[key] = [visit(option, within, depth + 1) for option in options]
            else:
                kept[key] = visit(value, within, depth + 1) if key == "items" else value
        return kept

    return visit(schema, (), 0)


def is_required(name: str, schema: Schema) -> bool:
    required = schema.get("required")
    return isinstance(required, list) and name in required


def _target(root: Any, reference: str) -> Any:
    for key in reference.split("/")[1:]:
        root = root.get(key) if isinstance(root, dict) else None
    return root
