"""What changed calls would have been billed. Every saving is the logged bill less this one."""

from collections.abc import Mapping, Sequence

from ctxaudit.replay.bill import Replay
from ctxaudit.replay.reach import reached
from ctxaudit.replay.simulate import Tokens, simulate
from ctxaudit.trace import HALF_HOUR, Call, Gap


def rebill(
    logged: Sequence[Call],
    changed: Sequence[Call],
    replay: Replay,
    *,
    caching: bool = True,
    alone: bool = False,
) -> list[Tokens]:
    """Moves each call's logged tokens by the difference between its two simulations.

    Tokens move, not dollars, so that a token which missed the real cache is saved at the price
    that was paid for it. With `alone`, `logged` lacks calls that share its cache, so the first
    simulation is made again without them.
    """
    catalog = replay.catalog
    numbers = reached(logged, changed, catalog) if caching else {call.number for call in logged}
    before: Sequence[Tokens] | Mapping[int, Tokens] = replay.simulated
    if alone:
        own = [call for call in logged if call.number in numbers]
        before = dict(zip((call.number for call in own), simulate(own, catalog), strict=True))
    replayed = (call for call in changed if call.number < 0 or call.number in numbers)
    simulated = iter(simulate(replayed, catalog, caching=caching))

    def tokens(call: Call) -> Tokens:
        if call.number < 0:
            return next(simulated)
        old, billed = replay.trace.calls[call.number], replay.billed[call.number]
        if call.number not in numbers:
            return billed
        was, after = before[call.number], next(simulated)
        if not caching:
            return Tokens(_size(call, billed, was, after), after.output)
        if billed == was:
            return after
        if call is old and after == was:
            return billed
        is_moved = call.model != old.model or call.host != old.host
        if is_moved and catalog.of(old).cache_family != catalog.of(call).cache_family:
            # How one cache behaved says nothing of another.
            billed, was = Tokens(billed.input), Tokens(was.input)
        return _moved(call, old, billed, was, after)

    return list(map(tokens, changed))


def _size(call: Call, billed: Tokens, was: Tokens, after: Tokens) -> int:
    added = 0 if Gap.PROMPT in call.gaps else after.input - was.input
    return max(0, billed.input + added)


def _moved(call: Call, old: Call, billed: Tokens, was: Tokens, after: Tokens) -> Tokens:
    size = _size(call, billed, was, after)
    if was.cached and not after.cached:
        return Tokens(size, after.output)
    if billed.read > was.read:
        # The real cache was the warmer, so an edit to what it served is worth only a read.
        start, end = was.read, billed.read
        if call.chains != old.chains or call.counted != old.counted:
            marks = _landmarks(old), _landmarks(call)
            start, end = _position(start, *marks), _position(end, *marks)
        was, after = was.reading(billed.read), after.reading(min(after.read, start) + end - start)
    logged, simulated = billed.cached, after.cached
    cached = min(size, max(logged, simulated), max(0, logged + simulated - was.cached))
    write = min(cached, max(0, billed.write + after.write - was.write))
    lifetime = call.lifetime
    like = billed if billed.write and lifetime == old.lifetime else after
    is_long = (lifetime or 0) > HALF_HOUR
    long_write = write * like.long_write // like.write if like.write else write * is_long
    return Tokens(size, after.output, cached - write, write, long_write)


def _position(tokens: int, old: Sequence[int], new: Sequence[int]) -> int:
    """Where a point in a prompt lies once the prompt has changed, given the landmarks of both."""
    for at in range(1, len(old)):
        start, end = old[at - 1], old[at]
        if start < tokens <= end:
            return new[at - 1] + (tokens - start) * (new[at] - new[at - 1]) // (end - start)
    return tokens and tokens + new[-1] - old[-1]


def _landmarks(call: Call) -> list[int]:
    """The start, and the ends of the tools, the system prompt, the history and the whole."""
    whole, head = call.input_tokens, call.tools.tokens + call.system.tokens
    ends = call.tools.tokens, head, head + call.messages.answered.tokens
    return [0, *[min(call.prefix_size(end), whole) for end in ends], whole]
