"""A change's arguments, from what the user typed."""

import math
from typing import get_args

from ctxaudit.changes import CHANGES
from ctxaudit.changes.retrieval.wording import RATIOS
from ctxaudit.engine import Edit, edit
from ctxaudit.errors import UsageError, did_you_mean

_SWITCHES = {"true": True, "false": False}
_MAY_KEEP_NONE = "history-window", "history-selective"


def named_edit(typed: str) -> Edit:
    """`--change NAME[:ARGS]`. Arguments are parted by commas, in order or as `name=value`."""
    name, _, arguments = typed.partition(":")
    if name not in CHANGES:
        hint = did_you_mean(name, CHANGES) or f" Use one of {', '.join(sorted(CHANGES))}."
        raise UsageError(f"there is no change {name!r}.{hint}")
    accepted, label, given = CHANGES[name].params, f"--change {typed}", {}
    needed = [key for key, each in accepted.items() if each.default is each.empty]
    in_order = iter(accepted)
    for typed_argument in filter(None, arguments.split(",")):
        key, _, value = typed_argument.rpartition("=")
        given[key.strip().replace("-", "_") or next(in_order, "")] = value.strip()
    if not set(needed) <= given.keys() <= accepted.keys():
        forms = ",".join(key.upper() if key in needed else f"[{key}=...]" for key in accepted)
        raise UsageError(f"{label}: write {name}{':' * bool(forms)}{forms}.")
    values = {key: argument(name, key, text, f"{label}: {key}") for key, text in given.items()}
    return edit(label, name, **values)


def argument(change: str, key: str, text: str, blamed: str) -> object:
    value, wanted = _value(change, key, text)
    if value is None:
        raise UsageError(f"{blamed} is {wanted}.")
    return value


def _value(change: str, key: str, text: str) -> tuple[object, str]:
    """The value, or None for a wrong one, and what a right one is."""
    annotation = CHANGES[change].params[key].annotation
    kind = next(iter(get_args(annotation)), annotation)
    is_number = text.isascii() and text.replace(".", "", 1).isdigit()
    number = float(text) if is_number else math.nan
    if kind is bool:
        return _SWITCHES.get(text.lower()), "true or false"
    if kind is int:
        least = 0 if change in _MAY_KEEP_NONE else 1
        is_right = text.isdigit() and least <= number < 1e11
        return int(text) if is_right else None, f"a whole number from {least}"
    if key == "ratio":
        return number if 1 < number < math.inf else None, "a number over 1"
    if kind is float:
        return number if number < 1 else None, "a share, from 0 to under 1"
    return text if key != "method" or text in RATIOS else None, f"one of {', '.join(RATIOS)}"
