"""What changed calls would have been billed. Every saving is the logged bill less this one."""

from collections.abc import Mapping, Sequence

from ctxaudit.assembly.sessions import answered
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
            return _uncached(call, billed, was, after)
        if billed == was:
            return after
        if call is old and after == was:
            return billed
        if catalog.of(old).cache_family != catalog.of(call).cache_family:
            # How one cache behaved says nothing of another.
            billed, was = Tokens(billed.input), Tokens(was.input)
        return _moved(call, old, billed, was, after)

    return list(map(tokens, changed))


def _uncached(call: Call, billed: Tokens, was: Tokens, after: Tokens) -> Tokens:
    added = 0 if Gap.PROMPT in call.gaps else after.input - was.input
    return Tokens(max(0, billed.input + added), after.output)


def _moved(call: Call, old: Call, billed: Tokens, was: Tokens, after: Tokens) -> Tokens:
    plain = _uncached(call, billed, was, after)
    if was.cached and not after.cached:
        return plain
    if billed.read > was.read:
        # The real cache was the warmer, so an edit to what it served is worth only a read.
        marks = _landmarks(old), _landmarks(call)
        start, end = _position(was.read, *marks), _position(billed.read, *marks)
        was, after = was.reading(billed.read), after.reading(min(after.read, start) + end - start)
    most = min(plain.input, max(billed.cached, after.cached))
    cached = min(most, max(0, billed.cached + after.cached - was.cached))
    write = min(cached, max(0, billed.write + after.write - was.write))
    like = billed if billed.write and call.lifetime == old.lifetime else after
    is_long = (call.lifetime or 0) > HALF_HOUR
    long_write = write * like.long_write // like.write if like.write else write * is_long
    return Tokens(plain.input, plain.output, cached - write, write, long_write)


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
    ends = call.tools.tokens, head, head + answered(call.messages).tokens
    return [0, *[min(call.prefix_size(end), whole) for end in ends], whole]
