"""Sources to calls, in one process or many, with the same result."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, tee
from typing import NamedTuple, TypeVar

from ctxaudit import tokens
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers.file import File, Shard
from ctxaudit.readers.interface import Skip
from ctxaudit.readers.json_entries import NOT_JSON
from ctxaudit.readers.overlooked import unmatched_fields, unread_logs
from ctxaudit.readers.packing import Unpacker, pack
from ctxaudit.readers.plan import Task, tasks_of
from ctxaudit.readers.producers import text
from ctxaudit.readers.routing import SourcedCall, producers_for
from ctxaudit.readers.shard_reader import ShardContent, ShardReader, collector_paused
from ctxaudit.readers.sources import Source, files_of, listing
from ctxaudit.readers.workers import Kept, ThisProcess, Work, Workers, workers_for
from ctxaudit.readers.wrappers import UNKNOWN
from ctxaudit.trace import Call, Skipped

T = TypeVar("T")
# Called with the bytes read so far and, where it is known, the total.
Progress = Callable[[int, int | None], None]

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
    return Inputs(sources, settings, progress).read()


def outcomes(sources: Iterable[Source], settings: Settings) -> Iterator[SourcedCall]:
    """The way back to the source: each call again, with the entry and the record behind it."""
    reader = ShardReader(settings, "estimate")
    for file in files_of(sources):
        yield from reader.outcomes(Shard(file))


class Inputs:
    """The files that some sources stand for, to be read once."""

    def __init__(
        self, sources: Iterable[Source], settings: Settings, progress: Progress | None = None
    ) -> None:
        self._listed, self._settings, self._progress = listing(sources), settings, progress
        self.files = [file for file in self._listed if not file.doubtful]
        known = all(file.size is not None for file in self.files)
        self._done, self._total = 0, sum(f.size or 0 for f in self.files) if known else None
        try:
            self.tokenizer = tokens.resolve(settings.tokenizer)
        except UsageError as error:
            raise settings.error(("tokenizer",), str(error)) from None

    def read(self) -> Reading:
        """Every call, brought into this process."""
        portable = [file for file in self.files if file.portable]
        reader = ShardReader(self._settings, self.tokenizer)
        contents: dict[File, ShardContent] = {}
        # Only reading is shared out here, so it takes more to pay for a process.
        volume = volume_of(portable)
        with collector_paused(), workers_for(self._settings, volume // 4) as workers:
            if not isinstance(workers, ThisProcess):
                size = min(MAX_TASK, volume // (4 * workers.count) + 1)
                unpacker = Unpacker()

                def unpacked(sent: _ReadTask, _: list[Kept]) -> Iterator[ShardContent | None]:
                    calls = iter(unpacker.unpack(sent.packed))
                    for content, count in zip(sent.contents, sent.counts, strict=True):
                        yield content and replace(content, calls=list(islice(calls, count)))

                contents = dict(self.shared_out(portable, size, workers, _read_task, unpacked))
            return self.gathered(
                (file, contents.pop(file) if file in contents else self._here(file, reader))
                for file in self.files
            )

    def shared_out(
        self,
        files: list[File],
        size: int,
        workers: Workers,
        work: Work[T],
        received: Callable[[T, list[Kept]], Iterable[ShardContent | None]],
    ) -> Iterator[tuple[File, ShardContent]]:
        """`work` reads a task of about `size` bytes, and `received` gives each shard's content."""

        def shards(tasks: Iterable[Task]) -> Iterator[tuple[Shard, ShardContent | None]]:
            sent, awaited = tee(tasks)
            done = workers.run(work, ((task, self._settings, self.tokenizer) for task in sent))
            for task, outcome in zip(awaited, done, strict=True):
                yield from zip(task, received(*outcome), strict=True)

        tasks = tasks_of(files, producers_for(self._settings), size)
        for file, own in groupby(shards(tasks), key=lambda pair: pair[0].file):
            content = self._joined(own)
            if content is None:
                [(_, content)] = shards([[Shard(file)]])
            assert content is not None
            yield file, content

    def gathered(self, contents: Iterable[tuple[File, ShardContent]]) -> Reading:
        settings, unmatched = self._settings, set(self._settings.fields)
        reading = Reading(files=len(self.files), tokenizer=self.tokenizer)
        for file, content in contents:
            _add(reading, file, content)
            unmatched -= content.mapped
        if unmatched and self.files:
            reading.skipped += unmatched_fields(unmatched, reading.calls, self.files, settings)
        reading.skipped += unread_logs((file for file in self._listed if file.doubtful), settings)
        return reading

    def _here(self, file: File, reader: ShardReader) -> ShardContent:
        content = reader.read(Shard(file), self._report)
        assert content is not None
        self._done += file.size or 0
        return content

    def _joined(self, shards: Iterable[tuple[Shard, ShardContent | None]]) -> ShardContent | None:
        whole: ShardContent | None = ShardContent()
        for shard, content in shards:
            self._done += shard.size
            self._report(0)
            whole = whole and content and whole.then(content)
        return whole

    def _report(self, more: int) -> None:
        if self._progress:
            self._progress(self._done + more, self._total)


class _ReadTask(NamedTuple):
    contents: list[ShardContent | None]  # of each shard, without its calls
    counts: list[int]
    packed: bytes


def _read_task(task: Task, settings: Settings, tokenizer: str) -> tuple[_ReadTask, tuple[()]]:
    read = list(map(ShardReader(settings, tokenizer).read, task))
    packed = pack([call for content in read if content for call in content.calls])
    counts = [len(content.calls) if content else 0 for content in read]
    return _ReadTask(
        [content and replace(content, calls=[]) for content in read], counts, packed
    ), ()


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


def volume_of(files: Iterable[File]) -> int:
    """About how many bytes of log they hold."""
    return sum((file.size or 0) * file.expansion for file in files)
