"""How one call fits its model's window."""

from ctxaudit.analysis.budget.refusals import refusal, refused_limit
from ctxaudit.analysis.log import Log
from ctxaudit.catalog import Model
from ctxaudit.tokens import ESTIMATED
from ctxaudit.trace import Call, Gap
from ctxaudit.trace.frozen import Frozen

# How far our count may be off: with an estimator made for the model, and with a stand-in.
ESTIMATE_ERROR = 0.08
STAND_IN_ERROR = 0.20


class Fit(Frozen, frozen=True):
    call: Call
    window: int
    max_input: int
    input: int
    limit: int  # 0 where none is set
    error: float  # of `input`, as a share

    @property
    def use(self) -> float:
        return max(self.input / self.max_input, (self.input + self.limit) / self.window)

    def fails(self, model: Model) -> bool:
        """Whether it was refused, or has no reply and would be even if our count is high."""
        if self.call.reply or self.call.usage:
            return self.call.rejected
        least = round(self.input * (1 - self.error))
        return self._replace(input=least, limit=0 if model.clamps_output else self.limit).use > 1


def count_error(call: Call, log: Log) -> float:
    """Of our own count of the call, whatever its usage says."""
    if call.counted.exact:
        return 0.0
    return ESTIMATE_ERROR if log.catalog.of(call).tokenizer in ESTIMATED else STAND_IN_ERROR


def size_error(call: Call, log: Log) -> float:
    """Of `call.input_tokens`."""
    return 0.0 if call.usage and call.usage.input else count_error(call, log)


def is_refused(call: Call) -> bool:
    """Whether the provider rejected the call for its length."""
    return bool(call.reply and call.reply.error and refusal(call.reply.error))


def is_too_large(call: Call) -> bool:
    """Whether it was rejected for its length or its output limit, which a change can mend."""
    error = call.reply and call.reply.error
    return bool(error and (refusal(error) or refused_limit(error)))


def exceeded_maximum(call: Call, model: Model) -> int | None:
    """The model's largest output limit, if the call was refused for a larger one, or will be."""
    if call.reply and call.reply.error:
        return refused_limit(call.reply.error)
    # An answer shows that the host lowered the limit. Batches may have a higher maximum.
    if call.reply or call.usage or call.options.tier == "batch" or not model.refuses_large_limit:
        return None
    is_over = model.max_output and (call.options.output_limit or 0) > model.max_output
    return model.max_output if is_over else None


def shows_limit(call: Call) -> bool:
    return call.options.output_limit is not None or not call.gaps & {Gap.LIMIT, Gap.PROMPT}


def fit(call: Call, log: Log) -> Fit | None:
    """None where the window or the size is unknown. The provider's own numbers come first."""
    model, reply = log.catalog.of(call), call.reply
    window, size = call.window or model.window, call.input_tokens
    limit, error = call.options.output_limit or 0, size_error(call, log)
    if reply and reply.error and (said := refusal(reply.error)):
        window = window if said.window == model.max_input and window else said.window or window
        size, error = (said.input, 0.0) if said.input else (size, error)
        limit = said.output or limit
    elif (call.model, call.host, window) in log.derived(_disproved):
        window = None
    elif not size or not _is_sized(call):
        return None
    if not window:
        return None
    return Fit(call, window, min(window, model.max_input or window), size, limit, error)


def window_use(call: Call, log: Log) -> float | None:
    """The input and the output limit, as a share of the window. None where that is unknown."""
    found = fit(call, log)
    return found.use if found else None


def _is_sized(call: Call) -> bool:
    """Whether `input_tokens` is what stood in the window at one time."""
    if not call.usage:
        return not call.options.server_edits
    # A provider that runs tools itself may log the sum of its steps.
    has_run_tools = call.tools.tally.unseen and call.counted.unseen_tail > call.own_tokens
    return bool(call.usage.context) or not has_run_tools


def _disproved(log: Log) -> set[tuple[str, str, int]]:
    """Windows that an answered call was larger than: a beta, or a host that we do not know."""
    found, survey = set(), log.survey
    for call in log.trace.calls if survey.largest > survey.smallest_window else ():
        model = log.catalog.of(call)
        window = call.window or model.window
        if model.cuts_input:
            continue
        if window and call.input_tokens > (most := min(window, model.max_input or window)):
            is_answered = (call.reply or call.usage) and not call.rejected
            if (
                is_answered
                and _is_sized(call)
                and call.input_tokens * (1 - size_error(call, log)) > most
            ):
                found.add((call.model, call.host, window))
    return found
