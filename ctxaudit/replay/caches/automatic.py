"""Caches that match the longest prefix of any recent request, free of charge."""

from msgspec import Struct

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import MESSAGES, TOOLS, Keyed, Position, Prefix
from ctxaudit.replay.caches.use import UNUSED, CacheUse, PromptCache, is_alive
from ctxaudit.trace import Block, Call, Chain, Span, common_length

# A branch this deep belongs to the same conversation, and shares its clock.
DEEP = 64
RIVALS_KEPT = 3


class _Branch(Struct, gc=False):
    """Positions that were last used together. One write renews a conversation of any length."""

    end: int = 0
    size: int = 0
    used: float | None = None
    lifetime: int = 0
    is_one_path: bool = True  # its deep positions are all those that lead to its end, and no others


class AutomaticCache(PromptCache):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._branches: dict[int, _Branch] = {}
        # The latest blocks that follow one position and begin alike: a match can end inside them.
        self._rivals: dict[int, tuple[tuple[Block, _Branch], ...]] = {}

    def serve(self, call: Call, tokens: int) -> CacheUse:
        terms = self.terms
        if tokens < terms.minimum:
            return UNUSED
        prefix = Prefix(call, tokens, self._prefixes)
        new, found, lapsed = self._match(prefix)
        hit, held = (found[1:], self._branches[found[0]]) if found else (None, None)
        if found and held and held.end == found[0]:
            read, branch = held.size, self._take_over(prefix, hit, lapsed) if lapsed else held
        else:
            read = prefix.size(*hit) if hit else 0
            read += self._inside(prefix, *new[-1][1:]) if new else 0
            if held and hit and _is_deep(*hit):
                branch, held.is_one_path = held, False
            else:
                branch = self._take_over(prefix, hit, lapsed or _Branch())
        read = min(self._readable(prefix, hit, read), prefix.tokens - 1)
        self._store(prefix, new, branch)
        if prefix.tokens - read < terms.holdback:
            read -= terms.holdback
        read -= read % terms.step
        return CacheUse(read) if read >= terms.minimum else UNUSED

    def _match(self, prefix: Prefix) -> tuple[list[Keyed], Keyed | None, _Branch | None]:
        """From the end back: the positions that are not held, and the first that is.

        Where a long conversation goes on after its branch has lapsed, that branch is given too. It
        will be used again, so its deep positions need not be written one by one.
        """
        new: list[Keyed] = []
        lapsed, now = None, prefix.call.time
        positions = prefix.back(*prefix.end)
        while keyed := next(positions, None):
            key, section, link = keyed
            branch = self._branches.get(key)
            if branch and is_alive(branch.used, branch.lifetime, now):
                return new, keyed, lapsed
            new.append(keyed)
            if branch and _is_deep(section, link):
                if branch.is_one_path and branch.end == key and not lapsed:
                    lapsed, positions = branch, prefix.back(section, link.cut(DEEP + 1))
                elif branch is not lapsed:
                    branch.is_one_path = False
        return new, None, lapsed

    def _readable(self, prefix: Prefix, hit: Position | None, matched: int) -> int:
        return matched

    def _inside(self, prefix: Prefix, section: int, link: Chain) -> int:
        """Tokens that match at the start of the first block that differs."""
        if not (link.depth and (rivals := self._rivals.get(_fork(prefix, section, link)))):
            return 0
        now = prefix.call.time
        alive = [rival.text for rival, on in rivals if is_alive(on.used, on.lifetime, now)]
        if not alive:
            return 0
        text = link.block.text
        shared = Span(0, max(common_length(text, rival) for rival in alive))
        return prefix.call.scaled(link.block.tokens_in(shared))

    def _take_over(self, prefix: Prefix, hit: Position | None, branch: _Branch) -> _Branch:
        """Gives the branch the positions that it shares with others."""
        for key, section, _ in prefix.back(*hit) if hit else ():
            self._branches[key] = branch
            if section == TOOLS:
                break
        return branch

    def _store(self, prefix: Prefix, new: list[Keyed], branch: _Branch) -> None:
        call = prefix.call
        branch.end, branch.size, branch.used = prefix.key(*prefix.end), prefix.tokens, call.time
        branch.lifetime = call.options.cache_lifetime or self.terms.lifetime
        self._branches[prefix.key(*prefix.head)] = branch
        for key, section, link in new:
            self._branches[key] = branch
            # Replies are written by the model, so no two begin alike for long.
            block = link.block if link.depth else None
            if block and block.role != "assistant" and block.opening != block.digest:
                fork = _fork(prefix, section, link)
                kept = self._rivals.get(fork, ())
                self._rivals[fork] = ((block, branch), *kept[: RIVALS_KEPT - 1])


def _is_deep(section: int, link: Chain) -> bool:
    return section == MESSAGES and link.depth > DEEP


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
            units = (at[1:] for at in earlier if at[0] in self._units and at[1:] != hit)
            matched = next((prefix.size(*unit) for unit in units), 0)
        self._units.add(prefix.key(*prefix.end))
        return matched
