"""Tools as Gemini 2.5 sees them: Python functions, with a dataclass for each nested object."""

from collections.abc import Iterator
from typing import Any

from ctxaudit.tokens.schemas import Schema, is_required, reduced

_KEYWORDS = ("type", "description", "enum", "properties", "items", "required", "anyOf")
_TYPES = {"number": "float", "integer": "int", "boolean": "bool", "object": "dict"}


def function(tool: dict[str, Any]) -> str:
    schema, name = reduced(tool["parameters"], _KEYWORDS), tool["name"]
    classes: list[str] = []
    parameters = "".join(f"    {field},\n" for field in _fields(schema, _camel(name), classes))
    docstring = _docstring(tool["description"], "Args", schema)
    return f"{''.join(classes)}def {name}(\n{parameters}) -> dict:\n{docstring}\n"


def _fields(schema: Schema, owner: str, classes: list[str]) -> Iterator[str]:
    for name, inner in schema.get("properties", {}).items():
        default = "" if is_required(name, schema) else " | None = None"
        yield f"{name}: {_type(inner, owner + _camel(name), classes)}{default}"


def _type(schema: Schema, name: str, classes: list[str]) -> str:
    if schema.get("enum"):
        return f"Literal{schema['enum']}"
    if schema.get("anyOf"):
        return " | ".join(_type(option, name, classes) for option in schema["anyOf"])
    if "items" in schema:
        return f"list[{_type(schema['items'], name, classes)}]"
    if not schema.get("properties"):
        return _TYPES.get(str(schema.get("type")).lower(), "str")
    fields = "".join(f"  {field}\n" for field in _fields(schema, name, classes))
    docstring = _docstring(schema.get("description", ""), "Attributes", schema)
    classes.append(f"@dataclasses.dataclass(kw_only=True)\nclass {name}:\n{docstring}{fields}\n\n")
    return name


def _docstring(summary: object, heading: str, schema: Schema) -> str:
    described = "".join(
        f"    {name}: {inner.get('description', '')}\n"
        for name, inner in schema.get("properties", {}).items()
    )
    section = f"  {heading}:\n{described}" if described else ""
    return f'  """{summary}\n\n{section}  """\n'


def _camel(name: str) -> str:
    return name.title().replace("_", "")
