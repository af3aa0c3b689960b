"""A shard to calls. The same code runs in this process, in others and on a cluster."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers.builder import CallBuilder
from ctxaudit.readers.entry import LogEntry, reason_for
from ctxaudit.readers.file import File, Shard, ShardText, decoded_chunks
from ctxaudit.readers.interface import Record, Skip
from ctxaudit.readers.json_entries import JsonEntries
from ctxaudit.readers.json_lines import JsonLines
from ctxaudit.readers.producers import mapped, text
from ctxaudit.readers.producers.shared.usage import IMPOSSIBLE, without_reply, without_usage
from ctxaudit.readers.routing import NeedsWholeFile, SourcedCall, producers_for, recognised, route
from ctxaudit.trace import Call

Advance = Callable[[int], None]  # called with the bytes of the shard that have been read


@dataclass
class ShardContent:
    """What a shard holds. Its lines count from the shard's first."""

    calls: list[Call] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    lines: int = 0
    mapped: set[str] = field(default_factory=set)  # the `fields` that some entry has
    # Where workers keep its calls: the number of each batch of them, and the lines before it
    batches: list[tuple[int, int]] = field(default_factory=list)

    def then(self, later: "ShardContent") -> "ShardContent":
        """Takes in the content that follows it in the file."""
        self.calls += (call._replace(line=self.lines + call.line) for call in later.calls)
        self.skips += (skip._replace(line=self.lines + skip.line) for skip in later.skips)
        self.batches += ((batch, self.lines + lines) for batch, lines in later.batches)
        self.lines += later.lines
        self.mapped |= later.mapped
        return self


class ShardReader:
    def __init__(self, settings: Settings, tokenizer: str) -> None:
        self._settings = settings
        self._producers = producers_for(settings)
        self._builder = CallBuilder(Catalog(settings), tokenizer, settings.model)
        self._line = 1  # where the latest shard ended

    @property
    def knows_much(self) -> bool:
        return self._builder.knows_much

    def read(self, shard: Shard, advance: Advance | None = None) -> ShardContent | None:
        """`None` for a part of a file that cannot be read apart from the rest."""
        content, unseen = ShardContent(), dict(self._settings.fields)
        try:
            for found in self.outcomes(shard, advance):
                if unseen:
                    value = found.entry.value
                    unseen = {n: p for n, p in unseen.items() if not mapped.holds(value, p)}
                if found.call is not None:
                    content.calls.append(found.call)
                elif isinstance(found.record, Skip):
                    content.skips.append(found.record)
        except NeedsWholeFile:
            return None
        content.lines = self._line - 1
        content.mapped = self._settings.fields.keys() - unseen.keys()
        return content

    def outcomes(self, shard: Shard, advance: Advance | None = None) -> Iterator[SourcedCall]:
        for routed in self._routed(shard, advance):
            entry, record = routed.entry, routed.record
            built = record if isinstance(record, Skip) else self._built(record, shard.file.name)
            if isinstance(built, Skip) and isinstance(record, Record):
                part, without = (
                    ("usage", without_usage)
                    if built.reason == IMPOSSIBLE
                    else ("reply", without_reply)
                )
                call = self._built(without(record), shard.file.name)
                if not isinstance(call, Skip):
                    yield SourcedCall(entry, Skip(built.line, f"only its {part}: {built.reason}"))
                    built = call
            if isinstance(built, Skip):
                yield SourcedCall(entry, built)
            else:
                yield SourcedCall(entry, record, built)
        self._builder.end_file()

    def _built(self, record: Record, file: str) -> Call | Skip:
        try:
            return self._builder.build(record, file)
        except UsageError:
            raise
        except OSError as error:  # no fault of the entry's
            raise UsageError(f"Cannot go on reading {file}: {error}") from None
        except Exception as error:
            return Skip(record.line, reason_for(error))

    def _routed(self, shard: Shard, advance: Advance | None) -> Iterator[SourcedCall]:
        file = shard.file
        try:
            if self._is_prompt(file):
                if not shard.whole:
                    raise NeedsWholeFile
                entry = LogEntry(1, "".join(ShardText(shard)))
                yield SourcedCall(entry, text.read(entry.value, self._settings.model))
            else:
                yield from route(self._entries(shard, advance), self._producers, shard.whole)
        except OSError as error:
            problem = f"cannot be opened ({error.strerror or type(error).__name__})"
            if file.named:
                raise UsageError(f"{file.name}: {problem}.") from None
            yield SourcedCall(LogEntry(1, None), Skip(1, problem))

    def _is_prompt(self, file: File) -> bool:
        if self._settings.input_format:
            return self._settings.input_format == text.NAME
        if file.suffix not in text.ALSO_OF_LOGS:
            return file.suffix in text.SUFFIXES
        entries = recognised(JsonEntries(ShardText(Shard(file))), self._producers)
        known = (e.value for e, producer in entries if producer and isinstance(e, LogEntry))
        examples = list(islice(known, text.MAX_EXAMPLES + 1))
        if not examples or len(examples) > text.MAX_EXAMPLES or not self._settings.model:
            return not examples
        quoted = len(json.dumps(examples, ensure_ascii=False))
        return 2 * quoted < sum(len(" ".join(chunk.split())) for chunk in ShardText(Shard(file)))

    def _entries(self, shard: Shard, advance: Advance | None) -> Iterator[LogEntry | Skip]:
        chunks = ShardText(shard, advance)
        if shard.file.suffix in (".yaml", ".yml"):
            from ctxaudit.readers.yaml_entries import yaml_entries

            self._line = 1
            yield from yaml_entries(chunks)
        else:
            lines = JsonLines(chunks.chunks())
            yield from lines
            is_start = not shard.start and lines.line == 1
            entries = JsonEntries(decoded_chunks(lines.rest, is_start=is_start), lines.line)
            yield from entries
            self._line = entries.line
            if shard.end is not None and (entries.unfinished or chunks.damaged):
                raise NeedsWholeFile
        if chunks.damaged:
            what = "the archive is cut short or damaged" if chunks.was_packed else "a read failed"
            yield Skip(self._line, f"{what}: nothing from here on was read")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of lasting objects and few cycles: collecting would find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
