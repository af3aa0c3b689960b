"""Caches that store an entry only at chosen positions, and charge for it."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import MESSAGES, Keyed, Position, Prefix
from ctxaudit.replay.caches.use import UNUSED, CacheUse, PromptCache, is_alive
from ctxaudit.trace import FIVE_MINUTES, HALF_HOUR, ONE_HOUR, Call, Gap, Kind

# The lifetimes of a breakpoint that names none, and of the markers of other caches.
_UNNAMED = HALF_HOUR, FIVE_MINUTES, ONE_HOUR
_TOOL_CALL = Kind.TOOL_CALL

Writes = list[tuple[Position, int]]


class _Entry(Struct, gc=False):
    size: int
    lifetime: int
    writer: int
    ready: float | None  # when its reply began
    used: float | None


class MarkedCache(PromptCache):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._entries: dict[int, _Entry] = {}

    @abstractmethod
    def writes(self, prefix: Prefix) -> Writes:
        """Where entries are stored, in order, and for how long."""

    @abstractmethod
    def lookups(self, prefix: Prefix, writes: Writes) -> Iterator[Keyed]:
        """Where entries are looked for, longest first."""

    def serve(self, call: Call, tokens: int) -> CacheUse:
        if tokens < self.terms.minimum:
            return UNUSED
        prefix = Prefix(call, tokens, self._prefixes)
        writes = self.writes(prefix)
        read, source, reached, entries = 0, -1, (-1, 0), self._entries
        for key, section, link in self.lookups(prefix, writes):
            if key in entries and (entry := self._entry(key, call)):
                entry.used = call.time
                read, source, reached = min(entry.size, tokens), entry.writer, (section, link.depth)
                break
        stored = long_stored = read
        for (section, link), lifetime in writes:
            key = prefix.key(section, link)
            if key in entries and (entry := self._entry(key, call)):
                entry.used = call.time
                continue
            size = prefix.size(section, link)
            size = min(size, self.terms.maximum) if self.terms.maximum else size
            if size >= self.terms.minimum:
                self._store(key, size, lifetime, call)
                if (section, link.depth) > reached:
                    stored = max(stored, size)
                    long_stored = stored if lifetime > self.terms.lifetime else long_stored
        return CacheUse(read, stored - read, long_stored - read, source)

    def _entry(self, key: int, call: Call) -> _Entry | None:
        entry = self._entries.get(key)
        if entry is None or not is_alive(entry.used, entry.lifetime, call.time):
            return None
        # An entry exists only once its reply has begun, so calls sent together all miss.
        is_early = call.time is not None and entry.ready is not None and call.time <= entry.ready
        return None if is_early and call.previous is None else entry

    def _store(self, key: int, size: int, lifetime: int, call: Call) -> None:
        """Of the calls that write one entry together, the first makes it."""
        entry = self._entries.get(key)
        if entry is None or not is_alive(entry.used, entry.lifetime, call.time):
            ready = None if call.time is None else call.time + call.latency
            self._entries[key] = _Entry(size, lifetime, call.number, ready, call.time)


class MarkersOnlyCache(MarkedCache):
    def writes(self, prefix: Prefix) -> Writes:
        call, writes = prefix.call, prefix.markers()
        if lifetime := call.options.auto_marker:
            if Gap.MARKERS in call.gaps:
                writes.append((prefix.head, lifetime))
            if not writes or writes[-1][0] != prefix.end:
                writes.append((prefix.end, lifetime))
        return writes[-self.terms.max_markers :]

    def lookups(self, prefix: Prefix, writes: Writes) -> Iterator[Keyed]:
        look_back = self.terms.look_back
        for marked, _ in reversed(writes):
            steps, run = 0, None
            for keyed in prefix.back(*marked):
                # Tool calls in a row are one step of the look-back, and so are their results.
                block = keyed[2].block if keyed[1] == MESSAGES else None
                role = block and (block.role == "tool" or block.kind is _TOOL_CALL) and block.role
                steps, run = steps + (not role or role != run), role
                if steps > look_back:
                    break
                yield keyed


class MessageEndCache(MarkedCache):
    """The latest user or tool message is marked unless the mode is explicit."""

    def writes(self, prefix: Prefix) -> Writes:
        options = prefix.call.options
        markers = dict(prefix.markers()[-self.terms.max_markers :])
        positions = list(markers)
        if not options.explicit_cache:
            implicit = [prefix.head, *islice(self._message_ends(prefix), 1)]
            positions = list(dict.fromkeys(positions[1 - self.terms.max_markers :] + implicit))
            positions.sort(key=_place)
        # A marker that names no lifetime has the request's.
        own = {at: asked for at, asked in markers.items() if asked not in _UNNAMED}
        usual = options.cache_lifetime or self.terms.lifetime
        return [(position, own.get(position, usual)) for position in positions]

    def lookups(self, prefix: Prefix, writes: Writes) -> Iterator[Keyed]:
        positions = [position for position, _ in prefix.markers()]
        if not prefix.call.options.explicit_cache:
            positions += [
                prefix.head,
                *islice(self._message_ends(prefix), self.terms.look_back + 1),
            ]
        positions.sort(key=_place, reverse=True)
        return ((prefix.key(*position), *position) for position in positions)

    @staticmethod
    def _message_ends(prefix: Prefix) -> Iterator[Position]:
        """The ends of user messages and of runs of tool results, latest first."""
        following = None
        for link in prefix.call.messages.back():
            role = link.block.role
            ends_message = following is None or following.opens
            ends_run = following is None or following.role != role
            if (role == "user" and ends_message) or (role == "tool" and ends_run):
                yield MESSAGES, link
            following = link.block


def _place(position: Position) -> tuple[int, int]:
    section, link = position
    return section, link.depth
