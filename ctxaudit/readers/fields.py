"""A log's other fields, to group and filter by. Never a header, a key or the text of a prompt."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ctxaudit.apis import Json
from ctxaudit.readers.values import number

# A field is judged by the last word of its name, so `prompt_version` stays and `user_prompt` goes.
_PRIVATE = re.compile(
    r"(key|token|secret|passw(or)?d|credential|auth|authorization|cookie|signature|hash|header"
    r"|prompt|message|content|text|query|question|answer|reply|response|completion|input|output"
    r"|instruction|system|body|url|attribute|schema|description|usage|choice)s?$",
    re.IGNORECASE,
)
# A few words on one line: more than that is prose.
_SHORT = re.compile(r"(?!Bearer |Basic |sk-|AIza|eyJ|.*://)(?=.{1,100}$)\S+( \S+){0,5}")
_LEVELS = 4


def scalar_fields(values: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each scalar by its dotted name. A list of them, such as tags, is joined by commas."""
    for key, value in values.items():
        if _is_private(key):
            continue
        if not isinstance(value, dict):
            if _SHORT.fullmatch(text := _text(value)):
                yield f"{prefix}{key}", text
        elif prefix.count(".") < _LEVELS:
            yield from scalar_fields(value, f"{prefix}{key}.")


@lru_cache(4096)
def _is_private(key: object) -> bool:
    return bool(_PRIVATE.search(str(key)))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(sorted(item for item in value if isinstance(item, str)))
    if isinstance(value, str):
        return value
    return str(value).lower() if isinstance(value, bool) or number(value) is not None else ""
