"""Caches that match the longest prefix of any recent request, free of charge."""

from dataclasses import dataclass

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import MESSAGES, TOOLS, Position, Prefix
from ctxaudit.replay.caches.use import UNUSED, CacheUse, PromptCache, is_alive
from ctxaudit.trace import Block, Call, Chain, Span, common_length

# A branch this deep belongs to the same conversation, and shares its clock.
DEEP = 64
RIVALS_KEPT = 3


@dataclass(slots=True)
class _Branch:
    """Positions that were last used together. One write renews a conversation of any length."""

    end: int = 0
    size: int = 0
    used: float | None = None
    lifetime: int = 0


class AutomaticCache(PromptCache):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._branches: dict[int, _Branch] = {}
        # The latest blocks that follow one position and begin alike: a match can end inside them.
        self._rivals: dict[int, list[tuple[Block, _Branch]]] = {}

    def serve(self, call: Call, tokens: int) -> CacheUse:
        terms = self.terms
        if tokens < terms.minimum:
            return UNUSED
        prefix, new = Prefix(call, tokens, self._prefixes), []
        branch = hit = key = None
        for position in prefix.back(*prefix.end):
            key = prefix.key(*position)
            found = self._branches.get(key)
            if found and is_alive(found.used, found.lifetime, call.time):
                branch, hit = found, position
                break
            new.append((key, position))

        if branch and branch.end == key:
            read = branch.size
        else:
            read = prefix.size(*hit) if hit else 0
            read += self._inside(prefix, *new[-1][1]) if new else 0
            is_deep = hit and hit[0] == MESSAGES and hit[1].depth > DEEP
            branch = branch if branch and is_deep else self._branch(prefix, hit)
        read = min(self._readable(prefix, hit, read), prefix.tokens - 1)
        self._store(prefix, new, branch)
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
        alive = [rival.text for rival, on in rivals if is_alive(on.used, on.lifetime, now)]
        if not alive:
            return 0
        text = link.block.text
        shared = Span(0, max(common_length(text, rival) for rival in alive))
        return prefix.call.scaled(link.block.tokens_in(shared))

    def _branch(self, prefix: Prefix, hit: Position | None) -> _Branch:
        """A new branch, which takes over the positions that it shares."""
        branch = _Branch()
        for section, link in prefix.back(*hit) if hit else ():
            self._branches[prefix.key(section, link)] = branch
            if section == TOOLS:
                break
        return branch

    def _store(self, prefix: Prefix, new: list[tuple[int, Position]], branch: _Branch) -> None:
        call = prefix.call
        branch.end, branch.size, branch.used = prefix.key(*prefix.end), prefix.tokens, call.time
        branch.lifetime = call.options.cache_lifetime or self.terms.lifetime
        self._branches[prefix.key(*prefix.head)] = branch
        for key, (section, link) in new:
            self._branches[key] = branch
            # Replies are written by the model, so no two begin alike for long.
            is_long = link.depth and link.block.opening != link.block.digest
            if is_long and link.block.role != "assistant":
                fork = _fork(prefix, section, link)
                kept = self._rivals.get(fork, [])[: RIVALS_KEPT - 1]
                self._rivals[fork] = [(link.block, branch), *kept]


def _fork(prefix: Prefix, section: int, link: Chain) -> int:
    return prefix.key(section, link.parent) ^ link.block.opening


class WholeRequestCache(AutomaticCache):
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
