"""Why a call paid for its tokens."""

from ctxaudit.analysis.anatomy import misses_of
from ctxaudit.analysis.cache.differences import Cause
from ctxaudit.analysis.cache.misses import NOISE_TOKENS, Miss
from ctxaudit.analysis.cache.sources import seconds_between
from ctxaudit.analysis.history.cuts import compaction_ratio
from ctxaudit.analysis.log import Log
from ctxaudit.replay import Tokens
from ctxaudit.trace import Call, Gap

READ, NEW, COMPACTION, OUTPUT = "cache read", "new text", "compaction", "output"
EXPIRED, CHANGED, UNMARKED = "expired cache", "changed prefix", "missing cache marker"
UNCACHEABLE, UNEXPLAINED = "not cacheable", "unexplained miss"
LEAST_COMPACTED = 500  # tokens: a smaller cut is a message taken back
_MISSES = {
    **dict.fromkeys((Cause.SETTING, Cause.TOOLS, Cause.PREFIX, Cause.HISTORY), CHANGED),
    **dict.fromkeys((Cause.NO_MARKER, Cause.MISPLACED_MARKER), UNMARKED),
    Cause.EXPIRED: EXPIRED,
    Cause.COLD: "not cached yet",
    Cause.HOST: "changed host",
}


def causes_of(call: Call, tokens: Tokens, log: Log) -> list[tuple[str | None, int]]:
    """The input's causes in its order: what was read, what was sent before and not read, the rest.

    For a call that a remedy changed, `tokens` differ from the log's: what it newly reads is
    taken off its misses.
    """
    unread = tokens.input - tokens.read
    if call.number < 0 or follows_compaction(log.trace.calls[call.number], log):
        return [(READ, tokens.read), (COMPACTION, unread)]
    call, logged = log.trace.calls[call.number], log.replay.billed[call.number]
    missed = [(_name(miss, call, log), miss.tokens) for miss in misses_of(call, log)]
    if before := log.previous(call):
        resent = _resent(call, before) - logged.read - sum(size for _, size in missed)
        missed += [(_why_resent(call, before, log), resent)] if resent > NOISE_TOKENS else []
    new = max(0, logged.input - logged.read - sum(size for _, size in missed))
    causes: list[tuple[str | None, int]] = [(READ, tokens.read)]
    for name, size in missed:
        causes.append((name, taken := min(size, max(0, unread - new))))
        unread -= taken
    return [*causes, (None if Gap.PROMPT in call.gaps else NEW, unread)]


def follows_compaction(call: Call, log: Log) -> bool:
    before = log.previous(call)
    if call.after_unlogged or not before:
        return call.after_unlogged
    is_smaller = before.input_tokens - call.input_tokens >= LEAST_COMPACTED
    return is_smaller and compaction_ratio(call, before) is not None


def follows_pause(call: Call, before: Call | None, log: Log) -> bool:
    """One that outlasts what the call before left in the cache."""
    cache = log.catalog.of(call).cache
    if not (before and cache):
        return False
    return seconds_between(before, call) > (before.lifetime or cache.lifetime)


def _name(miss: Miss, call: Call, log: Log) -> str:
    if miss.cause is Cause.COLD and follows_pause(call, miss.before, log):
        return EXPIRED
    return _MISSES.get(miss.cause, UNEXPLAINED)


def _resent(call: Call, before: Call) -> int:
    """The start that the two have in common. It is no new text, even where no rule sees a miss."""
    if (call.tools.digest, call.system.digest) != (before.tools.digest, before.system.digest):
        return 0
    shared = call.messages.shared_with(before.messages)
    size = call.prefix_size(call.tools.tokens + call.system.tokens + shared.tokens)
    if shared.depth == before.messages.depth:
        size += min(call.counted.unseen_tail, before.counted.unseen_tail)
    return min(size, before.input_tokens, call.input_tokens)


def _why_resent(call: Call, before: Call, log: Log) -> str:
    model = log.catalog.of(call)
    if model.cache is None or before.input_tokens < model.cache.minimum:
        return UNCACHEABLE
    if follows_pause(call, before, log):
        return EXPIRED
    drops_thinking = call.messages.turn.tally.thinking > before.messages.turn.tally.thinking
    return CHANGED if drops_thinking and not model.keeps_thinking else UNEXPLAINED
