"""What a worker does in each round. Each task returns a result, and what the worker keeps."""

import gc
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.projection import (
    Projection,
    billed_calls,
    projection_of,
    span_of,
)
from ctxaudit.assembly.assemble import WholeLog, assemble
from ctxaudit.assembly.calibration import (
    Ratios,
    Samples,
    calibrations_of,
    compare,
    framings_of,
    ratios_of,
    samples_of,
)
from ctxaudit.assembly.selection import Selection
from ctxaudit.assembly.snapshots import Served
from ctxaudit.attribution import Keys
from ctxaudit.audit import Rule, audit, selected_rules
from ctxaudit.audit.rulebook import bearing_on_savings
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.division.index import Index, index_of
from ctxaudit.division.merging import PartitionAudit
from ctxaudit.division.partitions import Partition, divide
from ctxaudit.division.pricing import Basket, Pricing, priced
from ctxaudit.errors import UsageError
from ctxaudit.readers import Reading
from ctxaudit.readers.packing import Unpacker, pack
from ctxaudit.readers.plan import Task
from ctxaudit.readers.shard_reader import ShardContent, ShardReader
from ctxaudit.readers.workers import Kept, bytes_of, fetch
from ctxaudit.replay import Replay
from ctxaudit.results.summary import summarise
from ctxaudit.trace import Calibration, Call, Skipped, Trace

BATCH = 25_000  # calls, at most


class _LastReader(threading.local):
    """The next shard of a log that resends its history begins with text that it has counted."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._key: object = None
        self._reader: ShardReader | None = None

    def get(self, settings: Settings, tokenizer: str) -> ShardReader:
        if not self._reader or self._key != (settings, tokenizer):
            self._key, self._reader = (settings, tokenizer), ShardReader(settings, tokenizer)
        return self._reader


_last_reader = _LastReader()


def read(
    selection: Selection, task: Task, settings: Settings, tokenizer: str
) -> tuple[list[ShardContent | None], list[object]]:
    """Keeps each batch of calls and then its index. Whole files share their batches."""
    reader = _last_reader.get(settings, tokenizer)
    contents = list(map(reader.read, task))
    catalog, kept = Catalog(settings), list[object]()
    found = ((shard, content) for shard, content in zip(task, contents, strict=True) if content)
    for _, run in groupby(found, lambda pair: pair[0].whole or pair[0]):
        alike = [content for _, content in run]
        calls = [call for content in alike for call in content.calls]
        for start in range(0, len(calls), BATCH):
            alike[0].batches.append((len(kept) // 2, 0))
            batch = calls[start : start + BATCH]
            kept += pack(batch), index_of(batch, catalog, selection)
        for content in alike:  # a bare call for each producer shows what the file held
            sources = {(call.file, call.producer) for call in content.calls}
            content.calls = [Call(file, 0, "", "", producer=name) for file, name in sorted(sources)]
    if reader.knows_much:
        _last_reader.forget()
    return contents, kept


class Division(NamedTuple):
    batches: list[list[int]]  # those that each partition takes from
    served: Served
    fields: list[str]
    needs_survey: bool  # for a bill in one partition rests on the usage logged in others


def plan(kept: Sequence[Kept], weight: int) -> tuple[Division, list[Partition]]:
    indexes: list[Index] = list(map(fetch, kept))
    partitions = divide(indexes, weight)
    served = sum((index.served for index in indexes), Served())
    is_mixed = any(index.teaches for index in indexes) and any(index.learns for index in indexes)
    fields = sorted({name for index in indexes for name in index.fields})
    batches = list(map(list, partitions))
    return Division(batches, served, fields, is_mixed and bool(partitions[1:])), partitions


@dataclass(frozen=True)
class RunTerms:
    """What is the same for every partition of a run."""

    run: UUID
    settings: Settings = field(compare=False)
    selection: Selection = field(compare=False)
    tokenizer: str = field(compare=False)
    whole: WholeLog = field(compare=False)
    breakdowns: Sequence[Keys] = field(compare=False)  # of the bill, where `spend` asks


class KeptPartition(NamedTuple):
    """Where a partition's calls are kept."""

    partition: Kept
    batches: Sequence[tuple[Kept, int]]  # each with the lines of its file that come before it


@lru_cache(1)
def _rules(terms: RunTerms) -> Sequence[Rule]:
    """Compiled once in each worker."""
    rules = selected_rules(terms.settings)
    return bearing_on_savings(rules) if terms.breakdowns else rules


def _assembled(share: KeptPartition, terms: RunTerms) -> Trace:
    """The calls that it borrows are left out, of its skips and duplicates too."""
    _last_reader.forget()
    gc.collect(1)  # the partition before this one, whose analyses refer to each other
    unpacker, reading = Unpacker(), Reading(tokenizer=terms.tokenizer)
    for rows, (batch, lines) in zip(fetch(share.partition).values(), share.batches, strict=True):
        calls = unpacker.unpack(bytes_of(batch), rows.taken, lines)
        for at in (bisect_left(rows.taken, row) for row in rows.borrowed):
            calls[at] = calls[at]._replace(left_out=True)
        reading.calls += calls
    borrowed = {(call.file, call.line) for call in reading.calls if call.left_out}
    records = len([call for call in reading.calls if not call.left_out])
    del unpacker, calls
    trace = assemble(reading, Catalog(terms.settings), whole=terms.whole)
    skipped = [skip for skip in trace.skipped if (skip.file, skip.line) not in borrowed]
    duplicates = records - len(trace.reported) - len(skipped)
    return replace(trace, skipped=skipped, duplicates=duplicates)


def survey(share: KeptPartition, terms: RunTerms) -> tuple[None, list[tuple[Ratios, Samples]]]:
    own = _assembled(share, terms).reported
    return None, [(ratios_of(own), samples_of(own))]


def calibrate(kept: Sequence[Kept], whole: WholeLog) -> tuple[WholeLog, tuple[()]]:
    ratios: Ratios = defaultdict(list)
    samples: Samples = defaultdict(list)
    for more_ratios, more_samples in map(fetch, kept):
        for key, found in more_ratios.items():
            ratios[key] += found
        for route, drawn in more_samples.items():
            samples[route] += drawn
    return whole._replace(calibrations=calibrations_of(ratios), framings=framings_of(samples)), ()


class PartitionOutcome(NamedTuple):
    calls: int
    duplicates: int
    skipped: Sequence[Skipped]
    calibrations: Sequence[Calibration]
    audit: PartitionAudit | None  # None where none of its calls is chosen


Moments = list[tuple[float, str, int]]  # the time, the file and the line of each call


def examine(share: KeptPartition, terms: RunTerms) -> tuple[PartitionOutcome, list[Moments]]:
    trace, settings = _assembled(share, terms), terms.settings
    own = trace.reported
    calibrations = trace.calibrations if len(own) == len(trace.calls) else compare(own)
    outcome = PartitionOutcome(len(own), trace.duplicates, trace.skipped, calibrations, None)
    try:
        trace = terms.selection.of(trace)
    except UsageError:
        return outcome, [[]]
    if not trace.reported:
        return outcome, [[]]
    result = audit(trace, _rules(terms), settings)
    billed = billed_calls(trace.calls, result.log.replay.costs)
    found = PartitionAudit.of(result, summarise(result, settings, terms.breakdowns), billed)
    moments = [(c.time, c.file, c.line) for c in trace.reported if c.time is not None]
    return outcome._replace(audit=found), [moments]


def price(share: KeptPartition, terms: RunTerms, basket: Basket) -> tuple[Pricing, tuple[()]]:
    trace = terms.selection.of(_assembled(share, terms))
    return priced(Log(Replay(trace, Catalog(terms.settings))), basket, terms.breakdowns), ()


def project(
    kept: Sequence[Kept], billed: int, calls_per_day: float | None
) -> tuple[tuple[Projection, list[str]], tuple[()]]:
    """With the places of the calls whose times are strays."""
    times = sorted(time for each in kept for time, _, _ in fetch(each))
    span, strays = span_of(times), []
    if span.stop - span.start < len(times):
        first, last = times[span.start], times[span.stop - 1]
        strays = sorted(at for each in kept for at in fetch(each) if not first <= at[0] <= last)
    places = [f"{file}:{line}" for _, file, line in strays]
    return (projection_of(billed, times, calls_per_day), places), ()
