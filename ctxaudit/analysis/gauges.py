"""The per-call gauges, as distributions over a log."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable
from itertools import accumulate, repeat

from ctxaudit.analysis.budget.fit import window_use
from ctxaudit.analysis.cache.misses import could_be_cached, reuse_of
from ctxaudit.analysis.history.cuts import compaction_ratio
from ctxaudit.analysis.history.growth import history_share
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.citations import supported_share
from ctxaudit.analysis.retrieval.shares import metadata_share, retrieved_share, sent_share
from ctxaudit.trace import Call


def _read_share(call: Call, log: Log) -> float | None:
    reuse = reuse_of(call, log)
    return reuse.read / reuse.readable if reuse else None


# Each is None for a call that it does not apply to.
GAUGES: dict[str, Callable[[Call, Log], float | None]] = {
    "window_use": window_use,
    "history_share": lambda call, _: history_share(call),
    "cache_read_share": _read_share,
    "retrieved_share": retrieved_share,
    "chunks_sent_share": sent_share,
    "metadata_share": metadata_share,
    "supported_citations": supported_share,
    "compaction_ratio": lambda call, log: compaction_ratio(call, log.previous(call)),
}
_POINTS = {"min": 0.0, "median": 0.5, "p90": 0.9, "max": 1.0}


def readings(log: Log) -> Counter[tuple[str, float]]:
    """How many calls show each value of each gauge, to the places that are reported."""
    found: Counter[tuple[str, float]] = Counter()
    for name in _that_may_apply(log):
        for value, calls in Counter(map(GAUGES[name], log.trace.reported, repeat(log))).items():
            if value is not None:
                found[name, round(value, 4)] += calls
    return found


def _that_may_apply(log: Log) -> list[str]:
    """The others would take a pass over every call, and find nothing."""
    calls, survey = log.trace.reported, log.survey
    needs = {
        "cache_read_share": could_be_cached(survey),
        "retrieved_share": survey.holds.retrieved,
        "chunks_sent_share": any(call.retrieved for call in calls),
        "metadata_share": survey.holds.retrieved,
        "supported_citations": survey.holds.retrieved,
        "compaction_ratio": survey.most_messages > 1,
    }
    return [name for name in GAUGES if needs.get(name, True)]


def distributions(found: Counter[tuple[str, float]]) -> dict[str, dict[str, float]]:
    """For each gauge that applies to any call: how many, and their spread."""
    spreads = {}
    for name in GAUGES:
        if values := sorted(value for gauge, value in found if gauge == name):
            ranks = list(accumulate(found[name, value] for value in values))
            last = ranks[-1] - 1
            spread = {key: values[bisect(ranks, round(at * last))] for key, at in _POINTS.items()}
            spreads[name] = {"calls": ranks[-1], **spread}
    return spreads
