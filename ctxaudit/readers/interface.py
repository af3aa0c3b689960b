"""What the reader of one log format implements: a `Producer`, which makes `Record`s.

Where each object of the log is a whole call, that takes two functions, as in `producers/vcr.py`.
Where a call depends on what came before it, write a `Transcript`, as in `producers/codex.py`.
Either may simply raise on an object of the wrong shape: it is skipped, and its line is named.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

from ctxaudit.apis import Json
from ctxaudit.trace import Gap, Passage, Usage
from ctxaudit.trace.frozen import Frozen

__all__ = ["Gap", "Json", "MessageThread", "Producer", "Record", "Skip", "Transcript", "Usage"]


class MessageThread(Struct, eq=False):
    """A transcript's history up to one message. Calls share it, so no call repeats it."""

    parent: "MessageThread | None"
    message: Any


class Record(Struct):
    """One call, still in a wire format. What has no comment is as in `Call`."""

    request: Json | None  # None where the log holds no prompt
    response: object = None
    api: str | None = None  # detected when not given
    line: int = 0  # only a `Transcript` has to set it
    producer: str = ""  # set for it
    thread: MessageThread | None = None  # the messages that precede the request's own
    said: MessageThread | None = None  # the history, where it ends with the reply's own items
    model: str | None = None  # wins over the body's
    model_in_path: bool = False  # the file's name may be all that names the model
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
    cost: int | None = None  # picodollars, as a gateway charged; never a tracer's estimate
    window: int | None = None
    after_unlogged: bool = False


class Skip(NamedTuple):
    """Something that should have been a call and could not be read as one."""

    line: int
    reason: str


class Transcript:
    """Is given a log's objects in order, and then asked for their calls."""

    def __init__(self, opening: Json) -> None:
        """`opening` is the first entry that the producer recognised."""
        self.records: list[Record] = []

    def add(self, line: int, item: Json) -> None:
        raise NotImplementedError

    def finish(self) -> Iterable[Record | Skip]:
        return self.records


class Producer(Frozen, frozen=True):
    name: str  # as given to --input-format
    recognises: Callable[[Json], bool]  # asked of each entry: a file's top-level objects
    read: Callable[[Json], Record | None] | type[Transcript]  # None for what is not a call
    items: Callable[[Json], Iterable[Json]] | None = None  # what to read of an entry, if not it
    whole_file: bool = False  # one transcript takes all of a file's entries, not just one
