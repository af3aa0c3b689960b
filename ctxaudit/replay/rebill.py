"""What changed calls would have been billed. Every saving is the logged bill less this one."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from ctxaudit.assembly.sessions import answered
from ctxaudit.replay.bill import Replay
from ctxaudit.replay.simulate import Tokens, simulate
from ctxaudit.trace import HALF_HOUR, Call, Gap


def rebill(
    changed: Sequence[Call],
    replay: Replay,
    before: Sequence[Tokens] | Mapping[int, Tokens],
    *,
    caching: bool = True,
) -> list[Tokens]:
    """Moves each call's logged tokens by the difference between its two simulations.

    `before` is the simulation of the same calls unchanged, by number. Tokens move, not dollars,
    so that a token which missed the real cache is saved at the price that was paid for it.
    """
    catalog, tokens = replay.catalog, []
    for call, after in zip(changed, simulate(changed, catalog, caching=caching), strict=True):
        if call.number >= 0:
            old, billed = replay.trace.calls[call.number], replay.billed[call.number]
            was = before[call.number]
            if not caching:
                after = _uncached(call, billed, was, after)
            elif billed != was:
                if catalog.of(old).cache_family != catalog.of(call).cache_family:
                    # How one cache behaved says nothing of another.
                    billed, was = Tokens(billed.input), Tokens(was.input)
                after = _moved(call, old, billed, was, after)
        tokens.append(after)
    return tokens


def _uncached(call: Call, billed: Tokens, was: Tokens, after: Tokens) -> Tokens:
    added = 0 if Gap.PROMPT in call.gaps else after.input - was.input
    return Tokens(max(0, billed.input + added), after.output)


def _moved(call: Call, old: Call, billed: Tokens, was: Tokens, after: Tokens) -> Tokens:
    plain = _uncached(call, billed, was, after)
    if was.cached and not after.cached:
        return plain
    if billed.read > was.read:
        # The real cache was the warmer, so an edit to what it served is worth only a read.
        start, end = (_position(tokens.read, old, call) for tokens in (was, billed))
        was, after = was.reading(billed.read), after.reading(min(after.read, start) + end - start)
    most = min(plain.input, max(billed.cached, after.cached))
    cached = min(most, max(0, billed.cached + after.cached - was.cached))
    write = min(cached, max(0, billed.write + after.write - was.write))
    like = billed if billed.write and call.lifetime == old.lifetime else after
    is_long = (call.lifetime or 0) > HALF_HOUR
    long_write = write * like.long_write // like.write if like.write else write * is_long
    return Tokens(plain.input, plain.output, cached - write, write, long_write)


def _position(tokens: int, old: Call, new: Call) -> int:
    """Where a point in a prompt lies once the prompt has changed."""
    marks = zip(_landmarks(old), _landmarks(new), strict=True)
    for (start, new_start), (end, new_end) in pairwise(marks):
        if start < tokens <= end:
            return new_start + (tokens - start) * (new_end - new_start) // (end - start)
    return tokens and tokens + new.input_tokens - old.input_tokens


def _landmarks(call: Call) -> list[int]:
    """The start, and the ends of the tools, the system prompt, the history and the whole."""
    sizes = call.tools.tokens, call.system.tokens, answered(call.messages).tokens
    ends = map(call.prefix_size, accumulate(sizes))
    return [0, *(min(end, call.input_tokens) for end in ends), call.input_tokens]
