"""Calls through the caches, to tokens by class."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from ctxaudit.catalog import Catalog, Rates
from ctxaudit.replay.caches import empty_cache
from ctxaudit.replay.caches.use import UNUSED, PromptCache
from ctxaudit.trace import HALF_HOUR, Call, Gap
from ctxaudit.trace.frozen import Frozen


class Tokens(Frozen, frozen=True):
    input: int = 0  # reads and writes included
    output: int = 0
    read: int = 0
    write: int = 0
    long_write: int = 0  # the part of `write` made with the longer lifetime
    source: int = -1  # number of the call whose paid write was read

    @property
    def amounts(self) -> tuple[int, int, int, int, int]:
        return self.input, self.output, self.read, self.write, self.long_write

    @property
    def cached(self) -> int:
        return self.read + self.write

    def reading(self, read: int) -> "Tokens":
        """The same call, had the cache already held that much of it."""
        read = min(self.input, max(self.read, read))
        write = max(0, self.cached - read)
        return Tokens(
            self.input, self.output, read, write, min(write, self.long_write), self.source
        )

    def cost(self, rates: Rates) -> int:
        plain = self.input - self.read - self.write
        writes = (self.write - self.long_write) * rates.write + self.long_write * rates.long_write
        return plain * rates.input + self.read * rates.read + writes + self.output * rates.output


NOTHING = Tokens()

# Calls share a cache only if they have this in common.
cache_name: Callable[[Call], tuple[str, str, str]] = attrgetter("model", "host", "upstream")


def simulate(calls: Iterable[Call], catalog: Catalog, *, caching: bool = True) -> list[Tokens]:
    """What each call would be billed for, starting from cold caches."""
    caches: dict[tuple[str, str, str], PromptCache | None] = {}
    simulated, no_prompt = [], Gap.PROMPT
    for call in calls:
        key = cache_name(call)
        if key not in caches:
            caches[key] = empty_cache(catalog.of(call)) if caching else None
        cache = caches[key]
        if call.rejected:
            tokens = NOTHING
        elif no_prompt in call.gaps and caching:
            tokens = as_billed(call, NOTHING)  # with no prompt there is nothing to replay
        else:
            size = call.input_tokens
            use = cache.serve(call, size) if cache else UNUSED
            tokens = Tokens(
                size, call.output_tokens or 0, use.read, use.write, use.long_write, use.source
            )
        simulated.append(tokens)
    return simulated


def as_billed(call: Call, simulated: Tokens) -> Tokens:
    """The logged figures, with simulated ones only where the log has none."""
    usage = call.usage
    if usage is None or not (usage.input or usage.output):
        return simulated
    is_as_simulated = usage.input == simulated.input > 0 and usage.output == simulated.output
    if is_as_simulated and not (usage.read or usage.write or simulated.cached):
        return simulated  # as for most small calls
    total = usage.input or simulated.input
    read = min(total, simulated.read if usage.read is None else usage.read)
    write = min(total - read, simulated.write if usage.write is None else usage.write)
    long_write = usage.long_write
    if long_write is None and simulated.write:
        long_write = write * simulated.long_write // simulated.write
    elif long_write is None:
        long_write = write if write and (call.lifetime or 0) > HALF_HOUR else 0
    billed = Tokens(total, call.output_tokens or 0, read, write, min(write, long_write))
    return simulated if billed == simulated else billed  # one object, in a log of millions
