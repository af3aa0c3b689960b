"""Tools as OpenAI shows them to its models: TypeScript declarations."""

from typing import Any

from ctxaudit.tokens.schemas import Schema, is_required, literal, reduced

STRUCTURE = (
    *("type", "title", "description", "enum", "const", "default"),
    *("properties", "items", "anyOf", "oneOf", "allOf"),
)
_REMARKS = (
    *("default", "minimum", "maximum", "pattern"),
    *("minItems", "maxItems", "minLength", "maxLength"),
)


def declaration(tool: dict[str, Any]) -> str:
    schema = reduced(tool["parameters"], (*STRUCTURE, *_REMARKS, "required"))
    takes = f"_: {_heading(schema)}{_type(schema)}" if schema.get("properties") else ""
    return f"{_comment(tool['description'])}type {tool['name']} = ({takes}) => any"


def _type(schema: Schema) -> str:
    match schema:
        case {"const": value}:
            return literal(value)
        case {"enum": list(values)}:
            return " | ".join(map(literal, values))
        case {"anyOf": options} | {"oneOf": options} | {"allOf": options}:
            return " | ".join(map(_type, options))
        case {"type": [first, *others]}:
            return " | ".join([_type(schema | {"type": str(first)}), *map(str, others)])
        case {"properties": properties} if properties:
            return _object(schema)
        case {"type": "array"}:
            return f"{_type(schema.get('items', {}))}[]"
        case {"type": str(kind)}:
            return "number" if kind == "integer" else kind
    return "any"


def _object(schema: Schema) -> str:
    """On one line, unless it has comments."""
    fields, lines = [], []
    for name, inner in schema["properties"].items():
        fields.append(f"{name}{'' if is_required(name, schema) else '?'}: {_type(inner)}")
        remarks = ", ".join(f"{key}: {literal(inner[key])}" for key in _REMARKS if key in inner)
        lines.append(f"{_heading(inner)}{fields[-1]},{f' // {remarks}' if remarks else ''}\n")
    body = "".join(lines)
    return f"{{\n{body}}}" if "//" in body else f"{{ {', '.join(fields)} }}"


def _heading(schema: Schema) -> str:
    comments = _comment(schema.get("title")), _comment(schema.get("description"))
    return "//\n".join(filter(None, comments))


def _comment(text: object) -> str:
    lines = (line.strip() for line in str(text or "").split("\n"))
    return "".join(f"// {line}\n" for line in lines if line)
