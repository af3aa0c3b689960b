"""Fits our counts to the logged usage, and sizes from it whatever the log does not show."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from heapq import nsmallest
from math import inf
from statistics import median
from typing import NamedTuple

from ctxaudit.assembly.framing import MAX_RATIO, BilledSize, HostFraming, is_plausible, learn
from ctxaudit.catalog import Catalog
from ctxaudit.tokens import UnseenEstimator
from ctxaudit.trace import Calibration, Call, Count, Gap, grouped

# In smaller calls the framing outweighs the text, so they say little about a tokenizer.
MIN_TOKENS = 200
# More than this, on every call, is no framing: it is a prompt that the log does not show.
MAX_FRAMING = 400
SAMPLE = 100  # calls that a host's framing is learned from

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
Route = tuple[str, str, str, str]  # model, host, API and upstream


def is_evidence(call: Call) -> bool:
    """Whether its usage is the provider's own count of all that the log shows, and no more."""
    usage = call.usage
    if not usage or usage.is_share or usage.projected or call.doubt:
        return False
    return is_fully_shown(call) and 0 < call.own_tokens <= (call.window or inf)


def compare(calls: Sequence[Call]) -> list[Calibration]:
    return calibrations_of(ratios_of(calls))


def ratios_of(calls: Sequence[Call]) -> Ratios:
    ratios: Ratios = defaultdict(list)
    for call in calls:
        logged = logged_size(call)
        if logged and logged >= MIN_TOKENS and is_evidence(call):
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


@lru_cache(2**16)
def _framed(count: Count, framing: HostFraming, blocks: int, has_tools: bool) -> Count:
    """With what the host adds, in tokens of our own count."""
    _, fixed, per_block, for_tools = (term / framing.ratio for term in framing)
    start, tools = (0, 0) if _is_hidden(framing) else (round(fixed), round(for_tools))
    added = start + has_tools * tools + round(blocks * per_block)
    head = max(0, count.head + start + has_tools * tools)
    tail = count.head + count.tail + added - head
    return count._replace(head=head, tail=tail, added=added, per_block=per_block, for_tools=tools)


def _is_hidden(framing: HostFraming) -> bool:
    return framing.fixed + max(0, framing.for_tools) > MAX_FRAMING


def _route(call: Call) -> Route:
    return call.model, call.host, call.api, call.upstream


class SampledCall(NamedTuple):
    lot: int  # a hash, so that the samples of a log's partitions add up to the log's own
    time: float
    seen: BilledSize
    is_exact: bool


Samples = dict[Route, list[SampledCall]]


def samples_of(calls: Sequence[Call]) -> Samples:
    def lot(call: Call) -> int:
        return hash((call.time or 0, call.messages.digest, call.system.digest, logged_size(call)))

    shown = filter(is_evidence, filter(logged_size, calls))
    return {
        route: [
            SampledCall(lot(c), c.time or 0, BilledSize.of(c, logged_size(c) or 0), c.counted.exact)
            for c in nsmallest(SAMPLE, members, lot)
        ]
        for route, members in grouped(shown, _route).items()
    }


def framings_of(samples: Samples) -> dict[Route, HostFraming]:
    found = {}
    for route, sample in samples.items():
        drawn = sorted(nsmallest(SAMPLE, sample), key=lambda each: each.time)
        is_exact = all(each.is_exact for each in drawn)
        if framing := learn([each.seen for each in drawn], is_exact=is_exact):
            found[route] = framing
    # A call with no reply does not say where a router sent it.
    routes = grouped(found, lambda route: (*route[:3], ""))
    return {route: found[only] for route, (only, *others) in routes.items() if not others} | found


class Calibrator:
    """Gives each call, in order, the count that makes its `input_tokens` the logged size.

    A call with no usage is counted as its host billed the others.
    """

    def __init__(
        self,
        calibrations: Sequence[Calibration],
        framings: dict[Route, HostFraming],
        catalog: Catalog,
    ) -> None:
        self._ratios = {each.model: each.ratio for each in calibrations if is_plausible(each.ratio)}
        self._framings = framings
        self._unseen = UnseenEstimator(catalog)
        self._heads: dict[str, int] = {}

    def unaided(self, call: Call) -> Count:
        """The count that takes nothing from any usage."""
        unseen = self._unseen.tokens(call)
        return call.counted._replace(unseen_tail=unseen) if unseen else call.counted

    def count(self, call: Call, session: str) -> Count:
        count, own, logged = call.counted, call.own_tokens, logged_size(call)
        scale, hidden = 1.0 if count.exact else self._ratios.get(call.model, 1.0), 0
        if own and self._framings and (framing := self._framings.get(_route(call))):
            has_tools = call.tools.depth > 0
            framed = _framed(count, framing, call.messages.depth, has_tools)
            if own + framed.added > 0:
                count, own, scale = framed, own + framed.added, framing.ratio
            if _is_hidden(framing):
                hidden = max(0, round(framing.fixed + has_tools * framing.for_tools))
        if logged is None:
            unseen = hidden + self._unseen.tokens(call)
            return _scaled(count._replace(unseen_tail=unseen) if unseen else count, scale)
        unseen = logged - round(own * scale)
        if unseen == 0 and scale == 1.0:
            return count
        if unseen < 0 or (logged <= own * MAX_RATIO and not hidden and is_fully_shown(call)):
            return _scaled(count, logged / own)
        head = 0
        if call.gaps & _HIDES_HEAD:
            # What a session's first call hides is its system prompt and tools; the rest grows.
            head = min(unseen, self._heads.setdefault(session, unseen))
        return count._replace(scale=scale, unseen_head=head, unseen_tail=unseen - head)
