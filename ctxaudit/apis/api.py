"""What every wire format reads a body into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ctxaudit.trace import Part, Stop, Usage
from ctxaudit.trace.frozen import Frozen

Json = dict[str, Any]
Parse = Callable[[Any], list[Part]]


class Unreadable(ValueError):
    """A body that is not a request or a reply of its format. The text says why, and where."""


class Sections(Frozen, frozen=True):
    """A request's items as sent: tool entries, system elements and messages."""

    tools: Sequence[Any]
    system: Sequence[Any]
    messages: Sequence[Any]
    continues: str | None = None  # id of the reply whose history the server puts first


class Response(Frozen, frozen=True):
    parts: Sequence[Part] = ()  # as they would be sent back in the next request
    stop: Stop | None = None
    id: str | None = None
    error: str | None = None
    usage: Usage | None = None
    model: str | None = None
    time: float | None = None
    tier: str | None = None  # the service tier that was billed
    region: str | None = None  # where it ran, if that was pinned
    upstream: str | None = None  # the provider that a router chose
    status: int | None = None  # HTTP, of an error


@dataclass(frozen=True)
class Terms:
    """An API's own words, for locations and fixes."""

    title: str
    tools: str  # JSON paths
    system: str
    messages: str
    limit: str
    marker: str | None  # a cache marker as written, where the API has them
    long_lifetime: str | None  # what asks for the longer cache lifetime
    defer: str | None  # how to defer a tool
