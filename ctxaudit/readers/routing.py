"""Each entry to the producer that recognises it."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean
from ctxaudit.readers.entry import LogEntry, reason_for
from ctxaudit.readers.interface import Json, Producer, Record, Skip, Transcript
from ctxaudit.readers.producers import PRODUCERS, mapped, text
from ctxaudit.readers.values import decoded, mapping
from ctxaudit.readers.wrappers import UNKNOWN, WrappedEntry, described, unwrapped, whole_lines
from ctxaudit.trace import Call

# Entries of no known format that wait for a transcript to claim them as its bookkeeping.
MAX_STRAYS = 1000


class SourcedCall(NamedTuple):
    """What an entry turned out to hold."""

    entry: LogEntry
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
    claimed: dict[str, tuple[Producer, list[LogEntry]]] = {}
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
            yield from _read(producer, [entry], entry.value)
        elif producer and not whole:
            raise NeedsWholeFile
        elif producer:
            _, own = claimed.get(producer.name) or claimed.setdefault(producer.name, (producer, []))
            while strays:
                own.append(strays.popleft())
            own.append(entry)
        elif not isinstance(entry.value, dict):
            yield unknown(entry)
        elif claimed:
            own.append(entry)
        else:
            strays.append(entry)
            if len(strays) > MAX_STRAYS:
                yield unknown(strays.popleft())
    yield from map(unknown, strays)
    for producer, own in claimed.values():
        opening = next(entry.value for entry in own if recogniser(entry.value, [producer]))
        yield from _read(producer, own, opening)


def _read(producer: Producer, entries: list[LogEntry], opening: Json) -> Iterator[SourcedCall]:
    entry = entries[0]
    for record in _records(producer, entries, opening):
        if len(entries) > 1:
            entry = entries[bisect_right(entries, record.line, key=attrgetter("line")) - 1]
        if isinstance(record, Record):
            record.producer = producer.name
            if isinstance(entry, WrappedEntry):
                entry.complete(record)
        yield SourcedCall(entry, record)


def _records(producer: Producer, entries: list[LogEntry], opening: Json) -> list[Record | Skip]:
    found: list[Record | Skip] = []
    try:
        reader = producer.read(opening) if isinstance(producer.read, type) else producer.read
        for entry in entries:
            _add_items(found, producer, reader, entry)
        if isinstance(reader, Transcript):
            found.extend(reader.finish())
    except Exception as error:
        found.append(Skip(entries[0].line, reason_for(error)))
    return found


def _add_items(
    found: list[Record | Skip], producer: Producer, reader: Any, entry: LogEntry
) -> None:
    """A bad item costs neither its neighbours nor the other entries."""
    try:
        for item in producer.items(entry.value):
            try:
                if isinstance(reader, Transcript):
                    reader.add(entry.line_of(item), item)
                elif record := reader(item):
                    record.line = entry.line_of(item)
                    found.append(record)
            except Exception as error:
                found.append(Skip(entry.line_of(item), reason_for(error)))
    except Exception as error:
        found.append(Skip(entry.line, reason_for(error)))
