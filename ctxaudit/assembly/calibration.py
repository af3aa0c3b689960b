"""Fits our counts to the logged usage, and sizes from it whatever the log does not show."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import median

from ctxaudit.trace import Calibration, Call, Count, Gap

# In smaller calls the framing outweighs the text, so they say little about a tokenizer.
MIN_TOKENS = 200
# A count is never this far off: a larger difference is input that the log does not show.
MAX_RATIO = 1.6

_HIDES_HEAD = frozenset({Gap.SYSTEM, Gap.TOOLS})
_HIDES_INPUT = _HIDES_HEAD | {Gap.CONTENT}


def logged_size(call: Call) -> int | None:
    usage = call.usage
    return (usage.context or usage.input or None) if usage else None


def is_fully_shown(call: Call) -> bool:
    if call.options.server_state or call.options.server_edits or call.gaps & _HIDES_INPUT:
        return False
    return not (call.tools.tally.unseen or call.system.tally.unseen or call.messages.tally.unseen)


Ratios = dict[tuple[str, str], list[float]]  # logged / counted, by model and method


def compare(calls: Sequence[Call]) -> list[Calibration]:
    return calibrations_of(ratios_of(calls))


def ratios_of(calls: Sequence[Call]) -> Ratios:
    ratios: Ratios = defaultdict(list)
    for call in calls:
        logged = None if call.usage and call.usage.is_share else logged_size(call)
        if logged and logged >= MIN_TOKENS and call.own_tokens > 0 and is_fully_shown(call):
            ratios[call.model, call.counted.method].append(logged / call.own_tokens)
    return ratios


def calibrations_of(ratios: Ratios) -> list[Calibration]:
    return [
        Calibration(*key, len(found), median(found), median(abs(1 / r - 1) for r in found))
        for key, found in sorted(ratios.items())
    ]


@lru_cache(2**16)
def _scaled(count: Count, scale: float) -> Count:
    """Cached so that calls of one size share it."""
    return count._replace(scale=scale)


class Calibrator:
    """Gives each call, in order, the count that makes its `input_tokens` the logged size."""

    def __init__(self, calibrations: Sequence[Calibration]) -> None:
        self._ratios = {
            found.model: found.ratio
            for found in calibrations
            if 1 / MAX_RATIO <= found.ratio <= MAX_RATIO
        }
        self._heads: dict[str, int] = {}

    def count(self, call: Call, session: str) -> Count:
        count, own, logged = call.counted, call.own_tokens, logged_size(call)
        scale = 1.0 if count.exact else self._ratios.get(call.model, 1.0)
        if logged is None:
            return _scaled(count, scale)
        unseen = logged - round(own * scale)
        if unseen == 0 and scale == 1.0:
            return count
        if unseen < 0 or (logged <= own * MAX_RATIO and is_fully_shown(call)):
            return _scaled(count, logged / own)
        head = 0
        if call.gaps & _HIDES_HEAD:
            # What a session's first call hides is its system prompt and tools; the rest grows.
            head = min(unseen, self._heads.setdefault(session, unseen))
        return count._replace(scale=scale, unseen_head=head, unseen_tail=unseen - head)
