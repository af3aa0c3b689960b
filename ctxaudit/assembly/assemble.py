"""Calls to a trace."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse, groupby
from operator import attrgetter
from typing import NamedTuple

from ctxaudit.assembly.calibration import Calibrator, Route, compare, framings_of, samples_of
from ctxaudit.assembly.framing import HostFraming
from ctxaudit.assembly.halves import is_lone
from ctxaudit.assembly.merge import merge
from ctxaudit.assembly.prompts import infer_prompts
from ctxaudit.assembly.selection import Selection
from ctxaudit.assembly.sessions import are_siblings, predecessors
from ctxaudit.assembly.snapshots import Served, as_served
from ctxaudit.assembly.usage import mend_usage
from ctxaudit.assembly.zones import with_zones
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers import Progress, Reading, Source, read
from ctxaudit.readers.builder import NOTHING_TO_COUNT
from ctxaudit.trace import (
    FIVE_MINUTES,
    ONE_HOUR,
    Calibration,
    Call,
    Chain,
    Gap,
    Links,
    Options,
    Skipped,
    Trace,
)

# What a call writes is cached once its reply has begun. In a run shorter than BRIEF_RUN, calls
# that are this close may be a test's, made one by one against a mock, so no wait is assumed.
LATENCY = 0.9  # under a second, which may be all that a timestamp shows
BRIEF_RUN = 60


def load(
    sources: Iterable[Source],
    settings: Settings,
    progress: Progress | None = None,
    *,
    calibrate: bool = True,
) -> Trace:
    """Without `calibrate`, nothing is taken from logged usage."""
    selection = Selection(settings)
    return selection.of(trace_of(read(sources, settings, progress), settings, calibrate=calibrate))


def trace_of(reading: Reading, settings: Settings, *, calibrate: bool = True) -> Trace:
    trace = assemble(reading, Catalog(settings), calibrate=calibrate)
    check_read(len(trace.calls), reading.skipped, settings)
    return trace


def check_read(calls: int, skipped: Sequence[Skipped], settings: Settings) -> None:
    if not calls:
        raise UsageError(_complaint("no call could be read", skipped))
    if settings.strict and skipped:
        raise UsageError(_complaint("--strict forbids skipping input", skipped))


class WholeLog(NamedTuple):
    """What a partition of a log cannot learn from its own calls."""

    served: Served | None = None
    calibrations: Sequence[Calibration] | None = None
    framings: dict[Route, HostFraming] | None = None


def assemble(
    reading: Reading, catalog: Catalog, *, calibrate: bool = True, whole: WholeLog | None = None
) -> Trace:
    whole = whole or WholeLog()
    records, calls = len(reading.calls), merge(reading.calls)
    lone = [Skipped(call.file, call.line, NOTHING_TO_COUNT) for call in calls if is_lone(call)]
    reading.skipped += lone
    records, calls = records - len(lone), list(filterfalse(is_lone, calls))
    calls = _follow_stored_history(_in_order(as_served(calls, whole.served)))
    reading.calls.clear()  # each call is about to be copied; do not hold both
    calls = with_zones(calls, catalog.settings.zones)
    previous = predecessors(calls)
    prompt_ids, prompts = infer_prompts(calls, previous)
    mend_usage(calls, previous, prompt_ids, catalog)
    calibrations = whole.calibrations or compare(calls)
    framings = framings_of(samples_of(calls)) if whole.framings is None else whole.framings
    calibrator = Calibrator(calibrations, framings if calibrate else {}, catalog)
    lasting = _lasting_prompts(calls, prompt_ids)
    latest: dict[tuple[str, str], int] = {}
    refused: dict[tuple[str, int], str] = {}  # a retry joins the session of the call that failed
    for number, (call, before, prompt) in enumerate(zip(calls, previous, prompt_ids, strict=True)):
        session = call.session or (f"#{number + 1}" if before is None else calls[before].session)
        if (refused or call.rejected) and before is None and not call.session:
            session = refused.pop((prompt, call.messages.digest), session)
            if call.rejected:
                refused[prompt, call.messages.digest] = session
        if call.session:
            # In a named session, a call that shares no history follows a compaction.
            last = latest.get((session, prompt))
            is_apart = before is None and last is not None and not are_siblings(call, calls[last])
            before = last if is_apart or call.after_unlogged else before
            latest[session, prompt] = number
        if calibrate:
            call = _assume_markers(call, catalog)
        if call.usage and call.usage.cost is not None:
            call = call._replace(charged_for=(call.model, call.options.tier))
        counted = calibrator.count(call, session) if calibrate else calibrator.unaided(call)
        calls[number] = call._replace(
            number=number,
            previous=before,
            session=session,
            prompt=prompt,
            counted=counted,
            latency=LATENCY if prompt in lasting else 0,
        )
    skipped, duplicates = sorted(reading.skipped), records - len(calls)
    return Trace(
        calls, prompts, skipped, calibrations, duplicates, reading.files, reading.tokenizer
    )


def _lasting_prompts(calls: Sequence[Call], prompts: Sequence[str]) -> set[str]:
    starts: dict[str, float] = {}
    return {
        prompt
        for call, prompt in zip(calls, prompts, strict=True)
        if call.time is not None and call.time - starts.setdefault(prompt, call.time) > BRIEF_RUN
    }


def _complaint(problem: str, skipped: Sequence[Skipped]) -> str:
    lines = [f"  {skip.file}:{skip.line}: {skip.reason}" for skip in skipped[:10]]
    more = [f"  and {len(skipped) - 10:,} more"] if len(skipped) > 10 else []
    return "\n".join([problem, *lines, *more])


def _in_order(calls: list[Call]) -> list[Call]:
    """By time, whatever the order of the lines. Calls with no time follow, in file order."""

    def order(call: Call) -> tuple[object, ...]:
        digests = call.messages.digest, call.system.digest, call.tools.digest
        return call.messages.depth, *digests, call.model, call.session, repr(call.usage)

    moment = attrgetter("time")
    timed = sorted((call for call in calls if call.time is not None), key=moment)
    if len(set(map(moment, timed))) < len(timed):
        ties = (list(tied) for _, tied in groupby(timed, moment))
        timed = [call for tied in ties for call in (sorted(tied, key=order) if tied[1:] else tied)]
    return timed + [call for call in calls if call.time is None]


def _follow_stored_history(calls: list[Call]) -> list[Call]:
    """Puts before a call's messages the history that it names by `previous_response_id`."""
    named = {call.continues for call in calls if call.continues}
    stored: dict[str, Call] = {}
    links = Links()
    for number, call in enumerate(calls if named else ()):
        earlier = stored.get(call.continues or "")
        if earlier and earlier.reply:
            call = _behind(
                call, earlier, links.extend(earlier.messages, earlier.reply.blocks), links
            )
        elif call.continues:
            call = call._replace(gaps=call.gaps | {Gap.CONTENT})
        if call.reply and call.reply.id in named:
            stored[call.reply.id] = call
        calls[number] = call
    return calls


def _behind(call: Call, earlier: Call, history: Chain, links: Links) -> Call:
    """Developer messages are stored with the history; `instructions` are not."""
    stored = list(earlier.system)[earlier.options.instructions :]
    return call._replace(
        system=links.extend(call.system, stored),
        messages=links.extend(history, call.messages),
        inherited=history.items,
        gaps=call.gaps | earlier.gaps,
    )


def _assume_markers(call: Call, catalog: Catalog) -> Call:
    """Where usage shows caching that needs a marker, and the log none, the last block had one."""
    usage = call.usage
    if not (usage and (usage.read or usage.write)) or call.is_marked:
        return call
    if not catalog.of(call).needs_markers:
        return call
    options, gaps = _marked(call.options, call.gaps, ONE_HOUR if usage.long_write else FIVE_MINUTES)
    return call._replace(options=options, gaps=gaps)


@lru_cache(256)
def _marked(
    options: Options, gaps: frozenset[Gap], lifetime: int
) -> tuple[Options, frozenset[Gap]]:
    """Cached so that calls share them."""
    return options._replace(auto_marker=lifetime), gaps | {Gap.MARKERS}
