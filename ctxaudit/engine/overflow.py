"""Whether changed calls fit their windows."""

from collections.abc import Sequence

from ctxaudit.analysis.budget.fit import fit, is_refused
from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call


def overflows(calls: Sequence[Call], log: Log) -> int | None:
    """How many do not fit; None where no window is known."""
    known = [over for call in calls if (over := _is_over(call, log)) is not None]
    return sum(known) if known else None


def _is_over(call: Call, log: Log) -> bool | None:
    old = log.trace.calls[call.number] if call.number >= 0 else call
    in_place = call.number >= 0 and (old.model, old.window) == (call.model, call.window)
    was_answered = (old.reply or old.usage) and not old.rejected
    if in_place and is_refused(old):
        # The provider's own numbers, less what the changes took out.
        found, removed = fit(old, log), old.input_tokens - call.input_tokens
        if not (found and removed):
            return True
        return found._replace(input=found.input - removed).use > 1
    found = fit(call._replace(reply=None) if call.rejected else call, log)
    if not found:
        return None
    if in_place and was_answered and call.input_tokens <= old.input_tokens:
        return False
    if log.catalog.of(call).clamps_output:
        found = found._replace(limit=call.reply_tokens)
    return found.use > 1
