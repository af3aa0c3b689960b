"""Calls that a server cut in silence: what it billed stops growing where the prompt does not."""

from collections.abc import Iterator, Sequence
from math import log2
from statistics import median_low
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.assembly.calibration import logged_size
from ctxaudit.trace import Call, grouped

MIN_TOKENS = 200  # in smaller calls the framing outweighs the text
MIN_CEILING = 1000  # a steady figure under this is a mock's
SHORT = 0.8  # of what the model's other calls lead one to expect
# No tokenizer needs fewer tokens than these shares of our count: usually, and ever.
LEANEST_USUAL, LEANEST = 0.7, 0.55
NEAR = 0.25  # a server that drops whole messages stops anywhere this close to its ceiling
GROWTH = 1.25
MANY = 10  # calls
LEVEL = 0.02  # a server that cuts by tokens stops this close to its ceiling


class Truncation(NamedTuple):
    sent: int  # by our count, in the server's tokens
    billed: int
    ceiling: int  # the most that was billed for any call that was cut


def truncations(log: Log) -> dict[int, Truncation]:
    """By call. Each server is judged on all its calls, whatever their prompt."""
    judged = (
        call
        for call in log.trace.calls
        if call.usage and call.usage.input and call.own_tokens >= MIN_TOKENS
        if not (call.options.server_edits or call.rejected or call.usage.projected)
    )
    found: dict[int, Truncation] = {}
    for calls in grouped(judged, lambda call: (call.model, call.host, call.upstream)).values():
        ratios = list(map(_ratio, calls))
        ratio = min(1, max(LEANEST_USUAL, *ratios))
        short = [call for call, own in zip(calls, ratios, strict=True) if own < SHORT * ratio]
        whole = [call for call, own in zip(calls, ratios, strict=True) if own >= SHORT * ratio]
        ratio = ratio if whole else 1
        for cut in grouped(short, lambda call: call.window).values():
            cut = [call for call in cut if not _leaves_out_cache(call, log)]
            for level in _ceilings(cut, whole, ratio):
                ceiling = max(map(_billed, level))
                for call in level:
                    sent = round(call.own_tokens * ratio)
                    found[call.number] = Truncation(sent, _billed(call), ceiling)
    return found


def _ceilings(short: Sequence[Call], whole: Sequence[Call], ratio: float) -> Iterator[list[Call]]:
    """The calls at each. A server's window may change, but then it takes many calls to show."""
    taken: set[int] = set()
    while cut := _at_ceiling([call for call in short if call.number not in taken]):
        if len(cut) >= MANY and _is_level(cut) and _outgrows(cut):
            meanwhile = [call for call in whole if cut[0].number < call.number < cut[-1].number]
            if _is_ceiling(cut, meanwhile, ratio):
                yield cut
        elif not taken and _is_ceiling(cut, whole, ratio):
            yield cut
        taken.update(call.number for call in cut)


def _billed(call: Call) -> int:
    return logged_size(call) or 0


def _ratio(call: Call) -> float:
    return _billed(call) / call.own_tokens


def _leaves_out_cache(call: Call, log: Log) -> bool:
    """Some servers count only what they had not cached: what is new since the last call."""
    if call.usage and call.usage.read is not None:
        return False
    previous, head = log.previous(call), call.tools.tokens + call.system.tokens
    held = head + call.messages.shared_with(previous.messages).tokens if previous else head
    new, reply = call.own_tokens - held, previous and previous.reply
    fewest = new - (reply.tokens if reply else 0)
    return held >= MIN_TOKENS and SHORT * fewest <= _billed(call) <= new / SHORT


def _at_ceiling(short: Sequence[Call]) -> list[Call]:
    usual = median_low(map(_billed, short)) if short else 0
    return _near(short, usual, NEAR) if usual >= MIN_CEILING else []


def _is_level(cut: Sequence[Call]) -> bool:
    """Unlike the sizes of new text, where a server bills only what it had not cached."""
    return 2 * len(_near(cut, median_low(map(_billed, cut)), LEVEL)) > len(cut)


def _near(calls: Sequence[Call], size: int, share: float) -> list[Call]:
    return [call for call in calls if abs(_billed(call) - size) <= share * size]


def _outgrows(cut: Sequence[Call]) -> bool:
    """Whether what was sent varies much more than what was billed."""
    sent, billed = [call.own_tokens for call in cut], list(map(_billed, cut))
    return max(sent) / min(sent) >= GROWTH * max(billed) / min(billed)


def _is_ceiling(cut: Sequence[Call], whole: Sequence[Call], ratio: float) -> bool:
    """As opposed to a tokenizer that is lean on some text."""
    sent, billed = [call.own_tokens for call in cut], list(map(_billed, cut))
    if (window := cut[0].window) and min(sent) * ratio > window >= max(billed):
        return True
    if any(_billed(call) > max(max(billed) / SHORT, min(sent) * ratio) for call in whole):
        return False  # as long a prompt went through
    if _outgrows(cut):
        return True
    is_round = all(abs(size / 2 ** round(log2(size)) - 1) < 0.01 for size in billed)
    return min(map(_ratio, cut)) < LEANEST * ratio and (bool(whole) or is_round)
