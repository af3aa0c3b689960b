"""The pieces of a prompt: fixed text, and slots that are filled on each call."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.trace.rendering import FileLine

# The loops and the request under way, outermost first. What is made in one is made again in each.
Rounds = tuple[int, ...]


class Filler(StrEnum):
    """What goes into a slot."""

    CLOCK = "a clock"
    ID = "an id"
    USER = "the user"
    INPUT = "the call's input"
    DATE = "a date"  # costs one cache miss a day
    STEADY = "steady"

    @property
    def changes(self) -> bool:
        return self not in (Filler.DATE, Filler.STEADY)


class Provenance(NamedTuple):
    """What is known of where a value comes from."""

    filler: Filler = Filler.STEADY
    by_name: bool = True  # nothing but its name tells what it is
    made_in: Rounds | None = None  # None for what is looked up afresh for every call
    is_outside: bool = False  # it comes from outside the program: an argument, a line typed
    is_argument: bool = False  # of the function that tracing began at


class Verbatim(NamedTuple):
    """Text from one line of a file."""

    text: str
    at: FileLine


class PromptSlot(NamedTuple):
    name: str
    at: FileLine
    provenance: Provenance
    text: str | None = None  # a sample value


Fragment = Verbatim | PromptSlot

_PERSON = "user|customer|member|patient|caller|employee|student|visitor|guest"
_NAMES = {
    Filler.CLOCK: r"((current|local|utc|server|system|formatted|iso|request|get)_)*"
    r"(now|time|timestamp|date_?time|date_and_time|time_now|clock)(_(iso|utc|local|formatted))*",
    Filler.DATE: r"(\w+_)?(today|date|weekday|year)",
    Filler.ID: r"(\w+_)?((request|req|trace|session|conversation|correlation|run|call|thread"
    r"|message|chat|ticket|order|span|job|case|transaction)_(id|uuid)|uuid|guid|nonce)",
    Filler.USER: rf"(current_)?({_PERSON})(_?((first|last|full|display)_)?name|_(id|email|profile"
    r"|info|data|details|context|location|preferences|bio))?|(first|full)_name",
    Filler.INPUT: r"((user|customer|current|latest|original|retrieved|relevant|rag|search|chat"
    r"|conversation|formatted|input)_)*(question|query|input|message|context|documents?|docs|chunks"
    r"|passages|results|history|memory|memories|transcript|conversation|diff|article)"
    r"|user_prompt|text",
}
_JUDGES = {filler: re.compile(f"({name})(_(str|string|text))?") for filler, name in _NAMES.items()}
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[- ]")
_WHOLE = re.compile(r"\[\w*\]|\(\)")
_OWN_TEXT = "content", "page_content", "pageContent", "text", "value"


@lru_cache(4096)
def judge(name: str) -> Filler:
    """What a name such as `requestId` or `ctx.user.name` suggests. In doubt, it is steady."""
    path = [_HUMP.sub("_", step).strip("_$").lower() for step in _WHOLE.sub("", name).split(".")]
    if path[1:] and name.endswith(_OWN_TEXT):
        path.pop()
    for words in "_".join(path[-2:]), path[-1]:
        for filler, pattern in _JUDGES.items():
            is_a_field = filler is Filler.CLOCK and path[1:] and words in ("time", "timestamp")
            if pattern.fullmatch(words) and not is_a_field:
                return filler
    return Filler.STEADY
