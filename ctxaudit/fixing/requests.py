"""The way back from changed calls to request bodies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from ctxaudit import apis
from ctxaudit.apis import Json, Unreadable
from ctxaudit.config import Settings
from ctxaudit.readers import Record, Source, outcomes
from ctxaudit.readers.interface import MessageThread
from ctxaudit.trace import Call, Gap, Trace

_NOT_AS_SENT = frozenset({Gap.PROMPT, Gap.EXACT_TEXT, Gap.SYSTEM})


class Request(NamedTuple):
    call: Call  # as it was logged
    entry: Json  # the line of the log
    record: Record
    before: Json
    after: Json
    problem: str = ""  # why the change could not be written, which leaves `after` as `before`


class Requests:
    """The bodies behind a trace. They are read again each time, so that none is held in memory."""

    def __init__(
        self, sources: Sequence[Source], settings: Settings, trace: Trace, *, rebuilt: bool = False
    ) -> None:
        """With `rebuilt`, also those that a trace or a transcript holds in its own form."""
        self._rebuilt = rebuilt
        self._barred = _NOT_AS_SENT - {Gap.EXACT_TEXT} if rebuilt else _NOT_AS_SENT
        self._sources, self._settings, self._trace = sources, settings, trace
        self._refused: set[int] = set()

    @cached_property
    def held(self) -> frozenset[int]:
        """The calls that have one. A transcript may show all of a call, and hold no request."""
        return frozenset(request.call.number for request in self._as_sent())

    def rewritten(self, changed: Sequence[Call]) -> Iterator[Request]:
        """In the order of the files, without the calls that a change did away with."""
        now, originals = {call.number: call for call in changed}, apis.Originals()
        prompts = {c.prompt for c in changed if c.number >= 0 and c != self._trace.calls[c.number]}
        self._refused.clear()
        for request in self._as_sent() if prompts else ():
            if request.call.prompt in prompts:
                originals.add(request.before, request.call)
        for request in self._as_sent():
            if new := now.get(request.call.number):
                request = _rewritten(request, new, originals)
                self._refused.update([new.number] if request.problem else [])
                yield request

    @property
    def shortfalls(self) -> Iterator[str]:
        """How what was written differs from what was priced."""
        if missing := len(self._trace.reported) - len(self.held):
            yield f"calls left out, since the log lacks their requests as sent: {missing:,}."
        if self._refused:
            yield f"requests that could not take the change: {len(self._refused):,}."

    def _as_sent(self) -> Iterator[Request]:
        waiting: dict[tuple[object, ...], list[Call]] = defaultdict(list)
        for call in self._trace.calls:
            if not call.gaps & self._barred:
                waiting[_place(call)].append(call)
        for source in outcomes(self._sources, self._settings) if waiting else ():
            record, read = source.record, source.call
            if not (read and isinstance(record, Record) and record.request):
                continue
            if record.thread and not (self._rebuilt and "messages" in record.request):
                continue
            if calls := waiting[_place(read)]:
                same = (n for n, c in enumerate(calls) if c.messages.digest == read.messages.digest)
                call, body = calls.pop(next(same, 0)), _whole(record.request, record.thread)
                if not call.left_out:
                    yield Request(call, source.entry.value, record, body, body)


def _whole(request: Json, thread: MessageThread | None) -> Json:
    """A transcript keeps the history apart. It goes after the system messages."""
    history = []
    while thread:
        history.append(thread.message)
        thread = thread.parent
    if not history:
        return request
    own = request["messages"]
    system = list(takewhile(lambda message: message.get("role") == "system", own))
    return request | {"messages": [*system, *reversed(history), *own[len(system) :]]}


def _rewritten(request: Request, new: Call, originals: apis.Originals) -> Request:
    """A request for another model stays in its own wire format, as a gateway takes it."""
    old = request.call
    try:
        body = apis.write(request.before, old, new._replace(api=old.api), originals)
    except Unreadable as error:
        return request._replace(problem=str(error))
    return request._replace(after=body if new.model == old.model else body | {"model": new.model})


def _place(call: Call) -> tuple[object, ...]:
    """Enough to tell apart the calls on one line."""
    last = call.messages.block.digest if call.messages else 0
    system = call.continues or call.system.digest  # a stored one is not in the entry
    return call.file, call.line, call.tools.digest, system, last
