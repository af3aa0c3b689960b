"""What a producer's reader hands over: one call, still in a wire format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ctxaudit.apis import Json
from ctxaudit.trace import Gap, Passage, Usage


@dataclass(slots=True, eq=False)
class Thread:
    """A transcript's history up to one message. Calls share it, so no call repeats it."""

    parent: "Thread | None"
    message: Any


@dataclass(slots=True)
class Record:
    line: int
    request: Json | None  # None where the log holds no prompt
    response: object = None
    api: str | None = None  # detected when not given
    thread: Thread | None = None  # the messages that precede the request's own
    model: str | None = None  # wins over the body's
    url: str | None = None
    status: int | None = None
    time: float | None = None
    usage: Usage | None = None  # wins over the reply's
    gaps: frozenset[Gap] = frozenset()
    identity: str | None = None
    session: str | None = None
    prompt: str | None = None
    tier: str | None = None
    estimate: int | None = None
    retrieved: Sequence[Passage] = ()
    correct: bool | None = None
    expected: tuple[str, ...] = ()
    fields: Json = field(default_factory=dict)  # whatever else the log says, to group by
    project: str | None = None
    subagent: bool = False
    window: int | None = None
    after_unlogged: bool = False
