"""A remedy in words."""

from inspect import getdoc

from ctxaudit.changes import Remedy

# Changes that do one of two things: the parameter that decides, and the words without and with it.
_SWITCHED = {
    "set-lifetime": (
        "long",
        "Ask for the shorter cache lifetime.",
        "Ask for the longer cache lifetime.",
    ),
    "drop-duplicate-chunks": (
        "near",
        "Drop each chunk that the prompt already holds word for word.",
        "Drop each chunk that the prompt already holds, in the same words or nearly.",
    ),
    "pin-settings": (
        "key",
        "Keep a conversation to its most usual settings.",
        "Keep a prompt to one cache key.",
    ),
}


def described(remedy: Remedy) -> str:
    if remedy.change.name in _SWITCHED:
        switch, off, on = _SWITCHED[remedy.change.name]
        return on if remedy.params.get(switch) else off
    return (getdoc(remedy.change.apply) or "").partition("\n")[0]
