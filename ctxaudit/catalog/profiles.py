"""What the owner of a log can change, which depends on the program that wrote it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from ctxaudit.catalog.facts import table
from ctxaudit.trace import Call


@dataclass(frozen=True)
class Profile:
    """An entry of producers.yaml. The defaults are those of the user's own application."""

    agent: str | None = None
    writes_requests: bool = True
    manages_window: bool = False
    takes_turns: bool = True
    subscription: bool = False
    injects: tuple[str, ...] = ()
    ignores: Sequence[str] = ()
    changes: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)


def profile_of(call: Call) -> Profile:
    return _profile(call.producer, call.api)


def setup_of(call: Call) -> tuple[str, bool] | None:
    """A coding agent has a start of its own for each project, and another for its sub-agents."""
    return (call.project, call.subagent) if _profile(call.producer, call.api).agent else None


@cache
def _profile(producer: str, api: str) -> Profile:
    producers = table("producers")
    entry = producers.get(f"{producer} {api}") or producers.get(producer, {})
    return Profile(**entry | {"injects": tuple(entry.get("injects", ()))})
