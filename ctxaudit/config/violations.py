"""Says in plain words how data departs from a JSON Schema."""

import math
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match

from ctxaudit.errors import did_you_mean

_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a mapping",
    "string": "text",
}

_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and abs(value) < math.inf,
        }
    ),
)


def violations(data: Any, schema: Mapping[str, Any]) -> Iterator[tuple[list[str | int], str]]:
    """Each violation's key path and message."""
    errors = _Validator(schema, format_checker=FormatChecker(["date"])).iter_errors(data)
    found = [best_match([error]) for error in errors]
    # A misspelt key is missing too, and its spelling is the thing to mend.
    misspelt = [error.absolute_path for error in found if error.validator == "additionalProperties"]
    for error in found:
        if error.validator == "additionalProperties" or error.absolute_path not in misspelt:
            where = "".join(f"[{k}]" if type(k) is int else f".{k}" for k in error.absolute_path)
            keys, message = _explain(error)
            prefix = f"{where.removeprefix('.')}: " if where else ""
            yield [*error.absolute_path, *keys], prefix + message


def _explain(error: ValidationError) -> tuple[list[str], str]:
    """The key at fault, if the error is about one, and the message."""
    value: Any = error.instance
    wanted: Any = error.validator_value
    schema: Any = error.schema
    keys = [value] if "propertyNames" in error.schema_path else []
    match error.validator:
        case "additionalProperties" if "patternProperties" not in schema:
            valid = list(schema.get("properties", ()))
            key = next(key for key in value if key not in valid)
            return [key], f"unknown key {key!r}.{_choices(key, valid)}"
        case "enum":
            return keys, f"unknown name {reprlib.repr(value)}.{_choices(value, wanted)}"
        case "required":
            return [], f"the key {next(key for key in wanted if key not in value)!r} is missing."
        case "type":
            kinds = [wanted] if isinstance(wanted, str) else wanted
            expected = " or ".join(_TYPES[kind] for kind in kinds)
            return keys, f"expected {expected}, not {reprlib.repr(value)}."
        case "pattern" | "format" if "description" in schema:
            return keys, f"{reprlib.repr(value)} is not valid. {schema['description']}"
    return keys, f"{error.message}. {schema.get('description', '')}".strip()


def _choices(name: object, valid: list[Any]) -> str:
    names = [str(each) for each in valid]
    return did_you_mean(str(name), names) or f" Choose from: {', '.join(names)}."
