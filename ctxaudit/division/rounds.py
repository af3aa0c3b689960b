"""A divided audit from end to end. This process holds handles and summaries, and no call."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from uuid import uuid4

from ctxaudit.assembly.assemble import WholeLog, check_read
from ctxaudit.assembly.selection import Selection
from ctxaudit.attribution import Keys, check_keys
from ctxaudit.audit import Conclusions, Rule
from ctxaudit.config import Settings
from ctxaudit.division import tasks
from ctxaudit.division.merging import Merger, for_partitions, pooled
from ctxaudit.division.pricing import Basket, Pricing
from ctxaudit.readers import Reading
from ctxaudit.readers.file import File
from ctxaudit.readers.reading import Inputs, volume_of
from ctxaudit.readers.shard_reader import ShardContent
from ctxaudit.readers.workers import Kept, Workers, workers_for
from ctxaudit.results.summary import ScanSummary

TASK_BYTES = 16 * 2**20
# About 30,000 small calls, or 5 million tokens of new text: see `index.CALL_WEIGHT`.
PARTITION_WEIGHT = 5_000_000
# Their values are given by assembly, so each partition has its own.
_INFERRED = "prompt=", "session="


def audit_in_partitions(
    inputs: Inputs,
    rules: Sequence[Rule],
    selection: Selection,
    settings: Settings,
    is_large: bool,
    breakdowns: Sequence[Keys] = (),
) -> tuple[Conclusions, ScanSummary] | None:
    """None where only the undivided log can show which calls are chosen, or why none is, or can
    name its sessions.
    """
    keys = dict.fromkeys(key for each in breakdowns for key in each)
    if "session" in keys or any(condition.startswith(_INFERRED) for condition in settings.where):
        return None
    is_portable = all(file.portable for file in inputs.files)
    with workers_for(settings, volume_of(inputs.files) * is_portable) as workers:
        reading, batches = _read(inputs, selection, workers)
        check_read(len(reading.calls), reading.skipped, settings)
        indexes = [batch.keys for batch in batches]
        weight = PARTITION_WEIGHT if is_large else sys.maxsize
        [(division, partitions)] = workers.run(tasks.plan, [(indexes, weight)])
        check_keys(keys, division.fields)

        shares = [
            tasks.KeptPartition(partition, [(batches[n].calls, batches[n].lines) for n in numbers])
            for partition, numbers in zip(partitions, division.batches, strict=True)
        ]
        lenient = for_partitions(settings, len(shares))
        whole = WholeLog(division.served)
        terms = tasks.RunTerms(uuid4(), lenient, selection, reading.tokenizer, whole, breakdowns)
        if division.needs_survey:
            surveys = workers.run(tasks.survey, ((share, terms) for share in shares))
            [(whole, _)] = workers.run(tasks.calibrate, [([kept for _, [kept] in surveys], whole)])
            terms = replace(terms, whole=whole)

        merger, audited, moments, outcomes = Merger(), [], [], []
        examined = workers.run(tasks.examine, ((share, terms) for share in shares))
        for share, (outcome, kept) in zip(shares, examined, strict=True):
            if outcome.audit:
                merger.add(outcome.audit)
                audited.append(share)
            moments += kept
            outcomes.append(outcome._replace(audit=None))
        skipped = sorted([*reading.skipped, *(skip for each in outcomes for skip in each.skipped)])
        check_read(sum(each.calls for each in outcomes), skipped, settings)
        if (summary := merger.summary) is None:
            return None
        billed = merger.billed or summary.sums.calls
        job = moments, billed, settings.calls_per_day
        [((projection, strays), _)] = workers.run(tasks.project, [job])

        def price(baskets: Mapping[int, Basket]) -> Iterator[Pricing]:
            jobs = ((audited[number], terms, own) for number, own in baskets.items())
            return (pricing for pricing, _ in workers.run(tasks.price, jobs))

        conclusions = merger.conclusions(rules, projection, settings, price)

    summary.skipped, summary.files, summary.caveats.strays = skipped, reading.files, strays
    summary.calibrations = whole.calibrations or pooled([each.calibrations for each in outcomes])
    summary.caveats.counts["replayed"] = sum(each.calls for each in outcomes)
    summary.caveats.counts["duplicates"] = sum(each.duplicates for each in outcomes)
    return conclusions, summary


class _Batch(NamedTuple):
    calls: Kept
    keys: Kept  # its index
    lines: int  # of its file, that come before it


def _read(inputs: Inputs, selection: Selection, workers: Workers) -> tuple[Reading, list[_Batch]]:
    """The batches are in the order of the log. The reading has only stand-ins for calls."""
    kept: list[Kept] = []
    batches: list[_Batch] = []

    def received(
        contents: list[ShardContent | None], more: list[Kept]
    ) -> list[ShardContent | None]:
        for content in filter(None, contents):
            content.batches = [(len(kept) + 2 * n, lines) for n, lines in content.batches]
        kept.extend(more)
        return contents

    def contents() -> Iterator[tuple[File, ShardContent]]:
        read = partial(tasks.read, selection)
        for file, content in inputs.shared_out(inputs.files, TASK_BYTES, workers, read, received):
            batches.extend(_Batch(kept[at], kept[at + 1], lines) for at, lines in content.batches)
            yield file, content

    return inputs.gathered(contents()), batches
