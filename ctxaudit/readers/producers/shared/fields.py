"""Fields of other tools' logs: any may be absent, null, or JSON inside a string."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ctxaudit.apis import Json
from ctxaudit.readers.producer import Entry, Skip, reason_for

T = TypeVar("T")

_MISSHAPEN = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Any other value is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def mapping(value: Any) -> Json:
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Json]:
    """The objects in an array."""
    value = decoded(value)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(value: Any, *paths: str) -> Any:
    """The first of these keys that is not null. A slash steps into an object."""
    top = mapping(value)
    for path in paths:
        key, _, rest = path.partition("/")
        found = top.get(key)
        if found is not None and rest:
            found = first(found, rest)
        if found is not None:
            return found
    return None


def present(value: Any) -> Json:
    """An object without its nulls, which SDKs log for arguments that were not given."""
    return {key: item for key, item in mapping(value).items() if item is not None}


def number(value: Any) -> float | None:
    if value is None or isinstance(value, bool):
        return None
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) else None


def whole_number(value: Any) -> int | None:
    parsed = number(value)
    return None if parsed is None or parsed < 0 else int(parsed)


def name(value: Any) -> str | None:
    return str(value) or None if isinstance(value, str | int) else None


def attempts(
    read: Callable[[int, Json], T | None], entry: Entry, items: Iterable[Json] | None = None
) -> Iterator[T | Skip]:
    """What `read` makes of an entry, or of each item in it. A bad one spares its neighbours."""
    for item in [entry.value] if items is None else items:
        line = entry.line_of(item)
        try:
            result: T | Skip | None = read(line, item)
        except _MISSHAPEN as error:
            result = Skip(line, reason_for(error))
        if result is not None:
            yield result
