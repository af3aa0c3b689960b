"""Each entry to the producer that recognises it."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean
from ctxaudit.readers.entry import LogEntry, reason_for
from ctxaudit.readers.interface import Json, Producer, Record, Skip, Transcript
from ctxaudit.readers.producers import PRODUCERS, mapped, text
from ctxaudit.readers.values import decoded, mapping
from ctxaudit.readers.wrappers import UNKNOWN, WrappedEntry, described, unwrapped, whole_lines
from ctxaudit.trace import Call
from ctxaudit.trace.frozen import Frozen

# Entries of no known format that wait for a transcript to claim them as its bookkeeping.
MAX_STRAYS = 1000


class SourcedCall(Frozen, frozen=True):
    """What an entry turned out to hold."""

    entry: LogEntry  # of a transcript, only the line is kept
    record: Record | Skip
    call: Call | None = None  # once the record is built


class NeedsWholeFile(Exception):
    """A part of a file cannot be read apart from the rest."""


def producers_for(settings: Settings) -> list[Producer]:
    """Those to try, in order. One that the user names takes every entry."""
    known = [mapped.producer(settings.fields, settings.model)] if settings.fields else []
    known += PRODUCERS
    name = settings.input_format
    if name is None:
        return known
    if name == text.NAME:
        return []
    if named := [producer for producer in known if producer.name == name]:
        return [*named, named[-1]._replace(recognises=_anything)]
    if name == mapped.NAME:
        problem = f"The input format '{name}' needs `fields` in the configuration."
        raise settings.error(("input_format",), problem)
    names = sorted({*(producer.name for producer in known), mapped.NAME, text.NAME})
    hint = did_you_mean(name, names)
    problem = f"Unknown input format '{name}'.{hint} The formats: {', '.join(names)}."
    raise settings.error(("input_format",), problem)


def _anything(value: Json) -> bool:
    return True


def recogniser(value: Any, producers: Sequence[Producer]) -> Producer | None:
    if isinstance(value, dict):
        for producer in producers:
            try:
                if producer.recognises(value):
                    return producer
            except Exception:  # a field of an unexpected type: not this producer's
                continue
    return None


def recognised(
    entries: Iterable[LogEntry | Skip], producers: Sequence[Producer]
) -> Iterator[tuple[LogEntry | Skip, Producer | None]]:
    """Each entry, or what it wraps, with its producer."""
    strict = [producer for producer in producers if producer.recognises is not _anything]
    named = next((producer for producer in producers if producer.recognises is _anything), None)
    strictly = partial(recogniser, producers=strict)
    in_transcript = False  # where an unknown entry is bookkeeping, whatever it holds
    for entry in whole_lines(entries):
        if isinstance(entry, Skip):
            yield entry, None
            continue
        if isinstance(entry.value, str):
            entry = LogEntry(entry.line, decoded(entry.value))
        if producer := recogniser(entry.value, strict):
            in_transcript |= producer.whole_file
            yield entry, producer
        elif not in_transcript and (inside := unwrapped(entry, strictly)):
            for inner in inside:
                yield inner, recogniser(inner.value, producers)
        else:
            yield entry, named if isinstance(entry.value, dict) else None


def route(
    entries: Iterable[LogEntry | Skip], producers: Sequence[Producer], whole: bool
) -> Iterator[SourcedCall]:
    """The records of a file, or of a part of one. Those that need the whole file come last."""
    claimed: dict[str, _Feed] = {}
    strays: deque[LogEntry] = deque()
    hints: dict[tuple[object, ...], str] = {}

    def unknown(entry: LogEntry) -> SourcedCall:
        keys = tuple(mapping(entry.value))
        if keys not in hints:
            hints[keys] = described(entry.value, partial(recogniser, producers=producers))
        return SourcedCall(entry, Skip(entry.line, UNKNOWN + hints[keys]))

    for entry, producer in recognised(entries, producers):
        if isinstance(entry, Skip):
            yield SourcedCall(LogEntry(entry.line, None), entry)
        elif producer and not producer.whole_file:
            feed = _Feed(producer, entry)
            feed.add(entry)
            yield from feed.finish(entry)
        elif producer and not whole:
            raise NeedsWholeFile
        elif producer:
            if producer.name not in claimed:
                claimed[producer.name] = _Feed(producer, entry)
            transcript = claimed[producer.name]
            while strays:
                transcript.add(strays.popleft())
            transcript.add(entry)
        elif not isinstance(entry.value, dict):
            yield unknown(entry)
        elif claimed:
            transcript.add(entry)
        else:
            strays.append(entry)
            if len(strays) > MAX_STRAYS:
                yield unknown(strays.popleft())
    yield from map(unknown, strays)
    for transcript in claimed.values():
        yield from transcript.finish()


class _Feed:
    """Gives a producer its entries as they come, so that what it does not need is freed at once."""

    __slots__ = "_found", "_lines", "_producer", "_reader", "_wrapped"

    def __init__(self, producer: Producer, opening: LogEntry) -> None:
        self._producer = producer
        self._found: list[Record | Skip] = []
        self._lines: list[int] = []  # of its entries
        self._wrapped: dict[int, WrappedEntry] = {}  # by position
        self._reader: Any = producer.read
        if isinstance(producer.read, type):
            try:
                self._reader = producer.read(opening.value)
            except Exception as error:
                self._reader, self._found = None, [Skip(opening.line, reason_for(error))]

    def add(self, entry: LogEntry) -> None:
        """A bad item costs neither its neighbours nor the other entries."""
        if isinstance(entry, WrappedEntry):
            self._wrapped[len(self._lines)] = entry
        self._lines.append(entry.line)
        reader, items = self._reader, self._producer.items
        try:
            for item in (items(entry.value) if items else (entry.value,)) if reader else ():
                try:
                    if isinstance(reader, Transcript):
                        reader.add(entry.line_of(item), item)
                    elif record := reader(item):
                        record.line = entry.line_of(item)
                        self._found.append(record)
                except Exception as error:
                    self._found.append(Skip(entry.line_of(item), reason_for(error)))
        except Exception as error:
            self._found.append(Skip(entry.line, reason_for(error)))

    def finish(self, only: LogEntry | None = None) -> Iterator[SourcedCall]:
        found, lines = self._found, self._lines
        try:
            if isinstance(self._reader, Transcript):
                found.extend(self._reader.finish())
        except Exception as error:
            found.append(Skip(lines[0], reason_for(error)))
        for record in found:
            if isinstance(record, Record):
                record.producer = self._producer.name
                if self._wrapped and (wrapper := self._wrapper_at(record.line)):
                    wrapper.complete(record)
            yield SourcedCall(only or LogEntry(record.line, {}), record)

    def _wrapper_at(self, line: int) -> WrappedEntry | None:
        return self._wrapped.get((bisect_right(self._lines, line) - 1) % len(self._lines))
