"""Lays a call's input out from its first token to its last, by where each comes from."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ctxaudit.attribution.contents import Contents, Origin
from ctxaudit.trace import Call, Chain
from ctxaudit.trace.frozen import Frozen

UNSEEN_START, UNSEEN = Origin("unseen_start"), Origin("unseen")
_TOOLS, _SYSTEM, _HISTORY, _QUERY = map(Origin, ("tools", "system", "history", "query"))
# Zones that depend on where in the conversation a block lies, as in `Call.zones`.
_EARLIER, _ASKED = {"retrieved": "history"}, {"history": "query"}


class Segment(Frozen, frozen=True):
    """Tokens in a row: `shown` ones from a range of a chain, and `loose` ones of no block."""

    loose: float
    origin: Origin  # of the loose ones
    shown: float = 0
    contents: Contents | None = None
    start: int = 0
    end: int = 0
    renamed: dict[str, str] | None = None

    def between(self, low: float, high: float) -> Iterator[tuple[Origin, float]]:
        """From and to a share of its length."""
        if self.loose:
            yield self.origin, self.loose * (high - low)
        if self.contents and self.shown:
            length = self.end - self.start
            found = self.contents.between(self.start + low * length, self.start + high * length)
            for origin, tokens in found:
                zone = self.renamed and self.renamed.get(origin.zone)
                yield Origin(zone, origin.tool) if zone else origin, tokens * self.shown / length


class CallLayouts:
    """Give it every call, in order: each takes over the index of the call before it."""

    def __init__(self, calls: Sequence[Call], *, names_tools: bool) -> None:
        self._names_tools = names_tools
        self._continued = {call.previous for call in calls}
        self._open: dict[int | None, tuple[Contents, Call]] = {}
        self._index = lru_cache(256)(self._indexed)

    def of(self, call: Call) -> list[Segment]:
        count = call.counted
        segments = [
            Segment(count.unseen_head, UNSEEN_START),
            Segment(count.head * count.scale, _TOOLS if call.tools.depth else _SYSTEM),
        ]
        for section, chain in ("tools", call.tools), ("system", call.system):
            if chain.depth:
                size, index = chain.tokens * count.scale, self._index(section, chain)
                segments.append(Segment(0, UNSEEN, size, index, 0, chain.tokens))
        segments += self._messages(call)
        return [each for each in segments if each.loose + each.shown > 0]

    def _messages(self, call: Call) -> Iterator[Segment]:
        """What the log does not show of the history is spread over it, the new over the new."""
        count, messages = call.counted, call.messages
        opened = self._open.pop(call.previous, None)
        index, before = opened or (Contents("messages", names_tools=self._names_tools), None)
        shared, size = index.follow(messages), messages.tokens
        if call.number in self._continued:
            self._open[call.number] = index, call
        old = (
            before.counted.unseen_tail * shared / before.messages.tokens if before and shared else 0
        )
        old = min(old, count.unseen_tail)
        turn, asked = messages.turn.tokens, messages.asked.tokens
        has_history = messages.turn.depth or messages.asked.depth < messages.depth
        # A negative tail is thinking that the provider strips.
        scale = count.scale * max(0, size + min(0, count.tail)) / (size or 1)
        for start, end in pairwise(sorted({0, turn, asked, shared, size})):
            unseen = old / shared if end <= shared else (count.unseen_tail - old) / (size - shared)
            renamed = _EARLIER if end <= turn else _ASKED if end <= asked else None
            length = end - start
            yield Segment(unseen * length, UNSEEN, scale * length, index, start, end, renamed)
        if shared == size:
            yield Segment(count.unseen_tail - old, UNSEEN)
        yield Segment(count.tail * count.scale, _HISTORY if has_history else _QUERY)

    def _indexed(self, section: str, chain: Chain) -> Contents:
        index = Contents(section, names_tools=self._names_tools)
        index.follow(chain)
        return index
