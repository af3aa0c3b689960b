"""Caches that match the longest prefix of any recent request, free of charge."""

from dataclasses import dataclass

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import MESSAGES, TOOLS, Position, Prefix, Prefixes
from ctxaudit.replay.caches.use import UNUSED, CacheUse, is_alive
from ctxaudit.trace import Block, Call, Chain, Span, common_length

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
        self._rivals: dict[int, list[tuple[Block, _Run]]] = {}

    def serve(self, call: Call) -> CacheUse:
        terms = self._terms
        if call.input_tokens < terms.minimum:
            return UNUSED
        prefix, new = Prefix(call, self._prefixes), []
        run = hit = key = None
        for position in prefix.back(*prefix.end):
            key = prefix.key(*position)
            found = self._runs.get(key)
            if found and is_alive(found.used, found.lifetime, call.time):
                run, hit = found, position
                break
            new.append((key, position))

        if run and run.end == key:
            read = run.size
        else:
            read = prefix.size(*hit) if hit else 0
            read += self._inside(prefix, *new[-1][1]) if new else 0
            is_deep = hit and hit[0] == MESSAGES and hit[1].depth > DEEP
            run = run if run and is_deep else self._branch(prefix, hit)
        read = min(self._readable(prefix, hit, read), prefix.tokens - 1)
        self._store(prefix, new, run)
        if prefix.tokens - read < terms.holdback:
            read -= terms.holdback
        read -= read % terms.step
        return CacheUse(read) if read >= terms.minimum else UNUSED

    def _readable(self, prefix: Prefix, hit: Position | None, matched: int) -> int:
        return matched

    def _inside(self, prefix: Prefix, section: int, link: Chain) -> int:
        """Tokens that match at the start of the first block that differs."""
        rivals = self._rivals.get(_fork(prefix, section, link), ()) if link else ()
        now = prefix.call.time
        alive = [rival.text for rival, run in rivals if is_alive(run.used, run.lifetime, now)]
        if not alive:
            return 0
        text = link.block.text
        shared = Span(0, max(common_length(text, rival) for rival in alive))
        return prefix.call.scaled(link.block.tokens_in(shared))

    def _branch(self, prefix: Prefix, hit: Position | None) -> _Run:
        """A new run, which takes over the positions that it shares."""
        run = _Run()
        for section, link in prefix.back(*hit) if hit else ():
            self._runs[prefix.key(section, link)] = run
            if section == TOOLS:
                break
        return run

    def _store(self, prefix: Prefix, new: list[tuple[int, Position]], run: _Run) -> None:
        call = prefix.call
        run.end, run.size, run.used = prefix.key(*prefix.end), prefix.tokens, call.time
        run.lifetime = call.options.cache_lifetime or self._terms.lifetime
        self._runs[prefix.key(*prefix.head)] = run
        for key, (section, link) in new:
            self._runs[key] = run
            # Replies are written by the model, so no two begin alike for long.
            is_long = link.depth and link.block.opening != link.block.digest
            if is_long and link.block.role != "assistant":
                fork = _fork(prefix, section, link)
                self._rivals[fork] = [(link.block, run), *self._rivals.get(fork, ())][:RIVALS_KEPT]


def _fork(prefix: Prefix, section: int, link: Chain) -> int:
    return prefix.key(section, link.parent) ^ link.block.opening


class DeepSeekCache(AutomaticCache):
    """Reads only whole units: an earlier request, or a prefix that two requests have shared."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._units: set[int] = set()

    def _readable(self, prefix: Prefix, hit: Position | None, matched: int) -> int:
        shared = prefix.key(*hit) if hit else 0
        if shared not in self._units:
            earlier = prefix.back(*hit) if hit else ()
            self._units.update([shared] if matched else [])
            units = (p for p in earlier if p != hit and prefix.key(*p) in self._units)
            matched = next((prefix.size(*unit) for unit in units), 0)
        self._units.add(prefix.key(*prefix.end))
        return matched
