"""Tables of facts that are keyed by patterns of model names."""

import re
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def lookup(table: Mapping[str, T], name: str) -> T:
    """The first entry whose pattern begins the name. A table ends with "", which begins any."""
    return next(value for pattern, value in table.items() if re.match(pattern, name))
