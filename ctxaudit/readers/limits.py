"""How large and how deep an entry may be."""

from typing import Any

MAX_ENTRY = 256 * 2**20  # characters
MAX_DEPTH = 200
TOO_LARGE = "larger than the limit of 256 MiB for one entry"
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nests = [inner for inner in level if isinstance(inner, dict | list)]
        if not nests:
            return False
        level = [v for nest in nests for v in (nest.values() if isinstance(nest, dict) else nest)]
    return True
