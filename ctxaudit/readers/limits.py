"""How large and how deep an entry may be."""

from typing import Any

MAX_ENTRY = 256 * 2**20  # characters
MAX_DEPTH = 200
TOO_LARGE = "larger than the limit of 256 MiB for one entry"
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


def too_deep(value: Any, levels: int = MAX_DEPTH) -> bool:
    for inner in value.values() if type(value) is dict else value if type(value) is list else ():
        if type(inner) in (dict, list) and (levels == 1 or too_deep(inner, levels - 1)):
            return True
    return False
