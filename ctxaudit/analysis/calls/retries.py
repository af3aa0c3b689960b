"""One request, sent and billed several times."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import median

from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call, Gap

AT_ONCE = 2  # seconds between the two halves of a double submission
TIMEOUT = 10  # seconds, at the least
MAX_ATTEMPTS = 12  # a request that comes more often is scheduled, or popular
DISTINCT_TOKENS = 100  # two people may well ask the same shorter question
NEARLY_ALL = 0.8
MANY_BURSTS = 20
SAMPLE = 100
_USERS = "user", "user_id", "metadata.user_id"

Burst = list[Call]  # the same request, each soon after the one before


def bursts(calls: Sequence[Call], seconds: float) -> list[Burst]:
    """Every billed call with a time is in one. There are none where no two are alike."""
    if len({call.messages.digest for call in calls}) == len(calls):
        return []
    found: list[Burst] = []
    latest: dict[Hashable, Burst] = {}
    for call in filter(_is_comparable, calls):
        burst = latest.get(key := _request(call))
        if burst is None or _gap(burst[-1], call) > seconds:
            found.append(burst := [])
            latest[key] = burst
        burst.append(call)
    return [burst for burst in found if len(burst) <= MAX_ATTEMPTS]


def usual_gap(found: Sequence[Burst]) -> float:
    return median(_gaps(found))


def are_accidents(found: Sequence[Burst], log: Log) -> bool:
    """Samples come in equal numbers, or at a temperature. Retries follow a timeout, and hit some
    requests more than others. Test runs repeat everything.
    """
    repeated = [burst for burst in found if len(burst) > 1]
    if not repeated or _are_reruns(repeated, log):
        return False
    gaps, usual = _gaps(repeated), usual_gap(repeated)
    is_regular = _are_mostly_near(gaps, [usual] * len(gaps))
    # A timeout may be changed, and then each request still waits as long as the one before.
    waits = [_gap(*burst[:2]) for burst in repeated]
    is_steady = len(waits) >= MANY_BURSTS and _are_mostly_near(waits[1:], waits[:-1])
    timed_out = (is_regular or is_steady) and usual >= TIMEOUT
    doubled = is_regular and usual <= AT_ONCE and median(map(len, repeated)) == 2
    size, count = Counter(map(len, found)).most_common(1)[0]
    is_even = size > 1 and count >= NEARLY_ALL * len(found)
    temperature = repeated[0][0].sampling.temperature
    if temperature:
        return (timed_out or doubled) and not is_even
    if is_even:
        return doubled or (timed_out and temperature == 0)
    # With no telling gap, it takes requests that two people would not send, and most sent once.
    is_distinct = median(burst[0].messages.tokens for burst in repeated) >= DISTINCT_TOKENS
    is_stray = is_distinct and size == 1 and (usual > AT_ONCE or temperature == 0)
    return timed_out or doubled or is_stray


def _are_mostly_near(gaps: Sequence[float], others: Sequence[float]) -> bool:
    pairs = zip(gaps, others, strict=True)
    return sum(abs(gap - to) <= max(AT_ONCE, to / 4) for gap, to in pairs) > 0.7 * len(gaps)


def _is_comparable(call: Call) -> bool:
    is_billed = (call.reply or call.usage) and not call.rejected
    is_shown = Gap.PROMPT not in call.gaps and Gap.CONTENT not in call.gaps
    warms_cache = call.options.output_limit in (0, 1)
    return bool(is_billed and is_shown and call.time is not None and not warms_cache)


def _request(call: Call) -> Hashable:
    session = "" if call.session.startswith("#") else call.session
    sender = call.file, session, *(value for name, value in call.fields if name in _USERS)
    sent = call.tools.digest, call.system.digest, call.messages.digest, call.input_tokens
    return sender, sent, call.model, call.options, call.sampling, call.continues


def _gap(earlier: Call, later: Call) -> float:
    return (later.time or 0) - (earlier.time or 0)


def _gaps(found: Sequence[Burst]) -> list[float]:
    return [_gap(*pair) for burst in found for pair in pairwise(burst)]


def _are_reruns(repeated: Sequence[Burst], log: Log) -> bool:
    """Whether nearly all that the log holds between two attempts is sent more than once too."""
    calls, sends = log.trace.calls, log.derived(_sends)
    pairs = [pair for burst in repeated for pair in pairwise(burst)]
    pairs, rerun = pairs[:: 1 + len(pairs) // SAMPLE], 0
    for first, again in pairs:
        between = calls[first.number + 1 : min(again.number, first.number + SAMPLE)]
        others = {call.messages.digest for call in between} - {first.messages.digest}
        rerun += sum(sends[other] > 1 for other in others) > NEARLY_ALL * len(others)
    return 2 * rerun > len(pairs)


def _sends(log: Log) -> Counter[int]:
    return Counter(call.messages.digest for call in log.trace.calls)
