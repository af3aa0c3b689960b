"""Sources to calls, in one process or many, with the same result."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ctxaudit import tokens
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers.file import File, Shard
from ctxaudit.readers.interface import Skip
from ctxaudit.readers.json_entries import NOT_JSON
from ctxaudit.readers.overlooked import unmatched_fields, unread_logs
from ctxaudit.readers.plan import tasks_of
from ctxaudit.readers.producers import text
from ctxaudit.readers.routing import SourcedCall, producers_for
from ctxaudit.readers.shard_reader import ShardContent, ShardReader, collector_paused
from ctxaudit.readers.sources import Source, files_of, listing
from ctxaudit.readers.workers import cluster, processes
from ctxaudit.readers.wrappers import UNKNOWN
from ctxaudit.trace import Call, Skipped

# Called with the bytes read so far and, where it is known, the total.
Progress = Callable[[int, int | None], None]

# Bytes of log that pay for starting one more process, when `jobs` is not set.
BYTES_PER_JOB = 128 * 2**20
TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
MAX_TASK = 32 * 2**20


@dataclass
class Reading:
    """Calls in file order, not yet merged, sorted or grouped."""

    calls: list[Call] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    files: int = 0
    tokenizer: str = "estimate"  # the setting, resolved


def read(
    sources: Iterable[Source], settings: Settings, progress: Progress | None = None
) -> Reading:
    listed = listing(sources)
    files = [file for file in listed if not file.doubtful]
    run = _Dispatcher(files, settings, progress or (lambda done, total: None))
    reading = Reading(files=len(files), tokenizer=run.tokenizer)
    unmatched = set(settings.fields)
    with collector_paused():
        contents = dict(run.elsewhere())
        for file in files:
            content = contents.pop(file) if file in contents else run.here(file)
            _add(reading, file, content)
            unmatched -= content.mapped
    if unmatched and files:
        reading.skipped += unmatched_fields(unmatched, reading.calls, files, settings)
    reading.skipped += unread_logs((file for file in listed if file.doubtful), settings)
    return reading


def outcomes(sources: Iterable[Source], settings: Settings) -> Iterator[SourcedCall]:
    """The way back to the source: each call again, with the entry and the record behind it."""
    reader = ShardReader(settings, "estimate")
    for file in files_of(sources):
        yield from reader.outcomes(Shard(file))


class _Dispatcher:
    def __init__(self, files: list[File], settings: Settings, progress: Progress) -> None:
        self._files, self._settings, self._progress = files, settings, progress
        known = all(file.size is not None for file in files)
        self._done, self._total = 0, sum(file.size or 0 for file in files) if known else None
        try:
            self.tokenizer = tokens.resolve(settings.tokenizer)
        except UsageError as error:
            raise settings.error(("tokenizer",), str(error)) from None
        self._reader = ShardReader(settings, self.tokenizer)

    def here(self, file: File) -> ShardContent:
        content = self._reader.read(Shard(file), self._report)
        assert content is not None
        self._done += file.size or 0
        return content

    def elsewhere(self) -> Iterator[tuple[File, ShardContent]]:
        """Has workers read the files that they can open, if workers are asked for or would help."""
        settings = self._settings
        files = [file for file in self._files if file.portable]
        volume = _volume(files)
        jobs = settings.jobs or min(_cores(), volume // BYTES_PER_JOB)
        if not files or (jobs < 2 and not settings.scheduler):
            return
        with cluster(settings.scheduler) if settings.scheduler else processes(jobs) as workers:
            size = min(MAX_TASK, volume // (4 * workers.count) + 1)
            tasks = tasks_of(files, producers_for(settings), size)
            shards = workers.read(tasks, settings, self.tokenizer)
            for file, own in groupby(shards, key=lambda pair: pair[0].file):
                content = self._joined(own)
                if content is None:
                    [(_, content)] = workers.read([[Shard(file)]], settings, self.tokenizer)
                assert content is not None
                yield file, content

    def _joined(self, shards: Iterable[tuple[Shard, ShardContent | None]]) -> ShardContent | None:
        whole: ShardContent | None = ShardContent()
        for shard, content in shards:
            self._done += shard.size
            self._report(0)
            whole = whole and content and whole.then(content)
        return whole

    def _report(self, more: int) -> None:
        self._progress(self._done + more, self._total)


def _add(reading: Reading, file: File, content: ShardContent) -> None:
    skips = sorted(content.skips)
    foreign = sum(skip.reason.startswith((NOT_JSON, UNKNOWN)) for skip in skips)
    if not content.calls and file.suffix in TABLES:
        skips = [Skip(1, "a table is not read: export the log as JSON or JSONL")]
    elif not content.calls and foreign >= 0.9 * len(skips):  # any bytes may hold a stray brace
        if skips:
            hint = next((r.removeprefix(UNKNOWN) for _, r in skips if r.startswith(UNKNOWN)), "")
            reason = f"nothing in it is a request, or a log of a known format{hint}"
            skips = [Skip(skips[0].line, reason)]
        elif file.named:
            skips = [Skip(1, "it holds no calls to a model")]
    elif file.suffix in text.ALSO_OF_LOGS:
        prose = f"{NOT_JSON} (if the file is a prompt, pass --input-format text and --model)"
        skips = [Skip(line, prose if reason == NOT_JSON else reason) for line, reason in skips]
    reading.calls += content.calls
    reading.skipped += (Skipped(file.name, *skip) for skip in skips)


def _volume(files: Iterable[File]) -> int:
    return sum((file.size or 0) * file.expansion for file in files)


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)  # Linux only
    return len(usable(0)) if usable else os.cpu_count() or 1
