"""Caches that match the longest prefix of any recent request, free of charge."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import MESSAGES, TOOLS, Position, Prefix, Prefixes
from ctxaudit.replay.caches.use import UNUSED, CacheUse, is_alive
from ctxaudit.trace import Block, Call, Span, common_length

# A branch this deep belongs to the same conversation, and shares its clock.
DEEP = 64
RIVALS_KEPT = 3


@dataclass(slots=True)
class _Run:
    """Positions that were last used together. One write renews a conversation of any length."""

    end: int = 0
    size: int = 0
    used: float | None = None
    lifetime: int = 0


class AutomaticCache:
    def __init__(self, model: Model) -> None:
        assert model.cache
        self._terms = model.cache
        self._prefixes = Prefixes(model)
        self._runs: dict[int, _Run] = {}
        # The latest blocks that follow one position and begin alike: a match can end inside them.
        self._rivals: dict[tuple[int, int], list[tuple[Block, _Run]]] = {}

    def serve(self, call: Call) -> CacheUse:
        terms, size = self._terms, call.input_tokens
        if size < terms.minimum:
            return UNUSED
        prefix = Prefix(call, self._prefixes)
        positions, new = prefix.back(prefix.end), []
        run = hit = None
        for position in positions:
            run = self._runs.get(prefix.key(position))
            if run and is_alive(run.used, run.lifetime, call.time):
                hit = position
                break
            new.append(position)

        read, whole = 0, False
        if run and hit:
            whole = run.end == prefix.key(hit)
            read = run.size if whole else prefix.size(hit)
        if new and not whole:
            read += round(self._inside(prefix, new[-1]) * call.counted.scale)
        read = min(self._readable(prefix, hit, read), size - 1)

        if not (run and hit and (whole or (hit.section == MESSAGES and hit.link.depth > DEEP))):
            run = _Run()
            self._adopt(prefix, chain([hit], positions) if hit else positions, run)
        self._store(prefix, new, run)
        if size - read < terms.holdback:
            read -= terms.holdback
        read -= read % terms.step
        return CacheUse(read) if read >= terms.minimum else UNUSED

    def _readable(self, prefix: Prefix, hit: Position | None, matched: int) -> int:
        return matched

    def _inside(self, prefix: Prefix, position: Position) -> int:
        """Tokens that match at the start of the first block that differs."""
        if not position.link:
            return 0
        block, now = position.link.block, prefix.call.time
        rivals = self._rivals.get(_fork(prefix, position), ())
        alive = [rival for rival, run in rivals if is_alive(run.used, run.lifetime, now)]
        text = block.text if alive else ""
        shared = max((common_length(text, rival.text) for rival in alive), default=0)
        return block.tokens_in(Span(0, shared))

    def _adopt(self, prefix: Prefix, shared: Iterator[Position], run: _Run) -> None:
        for position in shared:
            self._runs[prefix.key(position)] = run
            if position.section == TOOLS:
                break

    def _store(self, prefix: Prefix, new: list[Position], run: _Run) -> None:
        call = prefix.call
        run.end, run.size, run.used = prefix.key(prefix.end), call.input_tokens, call.time
        run.lifetime = call.options.cache_lifetime or self._terms.lifetime
        self._runs[prefix.key(prefix.head)] = run
        for position in new:
            self._runs[prefix.key(position)] = run
            link = position.link
            if link and link.block.opening != link.block.digest:
                fork = _fork(prefix, position)
                self._rivals[fork] = [(link.block, run), *self._rivals.get(fork, ())][:RIVALS_KEPT]


def _fork(prefix: Prefix, position: Position) -> tuple[int, int]:
    return prefix.key(Position(position.section, position.link.parent)), position.link.block.opening


class DeepSeekCache(AutomaticCache):
    """Reads only whole units: an earlier request, or a prefix that two requests have shared."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._units: set[int] = set()

    def _readable(self, prefix: Prefix, hit: Position | None, matched: int) -> int:
        shared = prefix.key(hit) if hit else 0
        known = shared in self._units
        if not known:
            earlier = (p for p in prefix.back(hit) if prefix.key(p) in self._units) if hit else ()
            matched = next(map(prefix.size, earlier), 0)
            self._units.update([shared] if hit or self._runs else [])
        self._units.add(prefix.key(prefix.end))
        return matched
