"""Typed access to JSON from a log, with errors that name the place."""

import json
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

from ctxaudit.apis.api import Json, Parse, Unreadable
from ctxaudit.trace import Part

T = TypeVar("T")

# What reading JSON of the wrong shape raises.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, RecursionError)

_TYPE_NAMES: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
sorted_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


class Malformed(Unreadable):
    def __init__(self, path: str, problem: str = "is malformed") -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return f"`{self.path.lstrip('.')}` {self.problem}"


def located(path: str, error: Exception) -> Unreadable:
    """An error met while reading the node at `path`, in words that never quote the log."""
    if isinstance(error, Malformed):
        return Malformed(path + error.path, error.problem)
    if isinstance(error, RecursionError):
        return Unreadable("nested too deeply")
    return error if isinstance(error, Unreadable) else Malformed(path)


def get(node: Json, key: str, kind: type[T]) -> T:
    """A field of the given type. One that is missing or null is empty."""
    value = node.get(key)
    if isinstance(value, kind):
        return value
    if value is None or value == []:  # PHP and Ruby write an empty object as a list
        return kind()
    raise Malformed(f".{key}", f"is not {_TYPE_NAMES[kind]}")


def required(node: Json, key: str, kind: type[T]) -> T:
    if node.get(key) is None:
        raise Malformed(f".{key}", "is missing")
    return get(node, key, kind)


def word(node: Json, key: str, *defaults: str) -> str | None:
    """A setting's value, unless it is one that means the same as leaving it out."""
    value = node.get(key)
    return value if value and isinstance(value, str) and value not in defaults else None


def number(node: Json, *keys: str) -> int | None:
    """The first of these fields that holds a count."""
    for key in keys:
        value = node.get(key)
        if value is None:
            continue
        if type(value) is int and 0 <= value < 2**53:
            return value
        if type(value) is float and math.isfinite(value) and 0 <= value < 2**53:
            return int(value)
        if type(value) is str and value.isdecimal() and len(value) < 16:
            return int(value)
    return None


def as_object(text: str) -> Json | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def listed(value: Any) -> list[Any]:
    """A field that holds a list, or one value alone."""
    return value if isinstance(value, list) else [value] if value else []


def joined(node: Json, key: str, separator: str = "\n\n") -> str:
    return separator.join([get(piece, "text", str) for piece in get(node, key, list)])


def role_of(message: Json, roles: Mapping[str, str]) -> str:
    role = roles.get(get(message, "role", str).lower())
    if role is None:
        raise Malformed(".role", f"is not one of {', '.join(filter(None, roles))}")
    return role


def each(node: Json, key: str, parse: Parse, *, placed: bool = True) -> list[Part]:
    """The parts of a field that holds a list of nodes, or one node alone.

    Unless `placed`, each node is an item of its own, and is no part of the slots.
    """
    value = node.get(key)
    if value is None:
        return []
    is_list, parts = isinstance(value, list), []
    for index, child in enumerate(value if is_list else (value,)):
        try:
            for part in parse(child):
                slot = _slot(key, index if is_list else None, part.slot) if placed else part.slot
                parts.append(part._replace(slot=slot))
        except SHAPE_ERRORS as error:
            raise located(_slot(key, index if is_list else None, ""), error) from None
    return parts


@lru_cache(1024)  # every block keeps its slot, so equal ones are one string
def _slot(key: str, index: int | None, inner: str) -> str:
    return f".{key}{inner}" if index is None else f".{key}[{index}]{inner}"
