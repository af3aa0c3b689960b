"""What the owner of a log can change, which depends on the program that wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from ctxaudit.catalog.facts import table
from ctxaudit.trace import Call


@dataclass(frozen=True)
class Profile:
    """An entry of producers.yaml. The defaults are those of the user's own application."""

    agent: str | None = None
    manages_window: bool = False
    takes_turns: bool = True
    changes: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)


def profile_of(call: Call) -> Profile:
    return _profile(call.producer)


@cache
def _profile(producer: str) -> Profile:
    return Profile(**table("producers").get(producer, {}))
