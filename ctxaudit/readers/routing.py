"""Each entry to the producer that recognises it."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean
from ctxaudit.readers.entry import LogEntry, reason_for
from ctxaudit.readers.interface import Json, Producer, Record, Skip, Transcript
from ctxaudit.readers.producers import PRODUCERS, mapped, text
from ctxaudit.readers.values import decoded
from ctxaudit.trace import Call

UNKNOWN = "not a request, or a record of a known format"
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
        return [*named, named[-1]._replace(recognises=lambda _: True)]
    if name == mapped.NAME:
        problem = f"The input format '{name}' needs `fields` in the configuration."
        raise settings.error(("input_format",), problem)
    names = sorted({*(producer.name for producer in known), mapped.NAME, text.NAME})
    hint = did_you_mean(name, names)
    problem = f"Unknown input format '{name}'.{hint} The formats: {', '.join(names)}."
    raise settings.error(("input_format",), problem)


def recogniser(value: Any, producers: Sequence[Producer]) -> Producer | None:
    if isinstance(value, dict):
        for producer in producers:
            try:
                if producer.recognises(value):
                    return producer
            except Exception:  # a field of an unexpected type: not this producer's
                continue
    return None


def route(
    entries: Iterable[LogEntry | Skip], producers: Sequence[Producer], whole: bool
) -> Iterator[SourcedCall]:
    """The records of a file, or of a part of one. Those that need the whole file come last."""
    claimed: dict[str, tuple[Producer, list[LogEntry]]] = {}
    strays: deque[LogEntry] = deque()
    for entry in entries:
        if isinstance(entry, Skip):
            yield SourcedCall(LogEntry(entry.line, None), entry)
            continue
        if isinstance(entry.value, str):
            entry = LogEntry(entry.line, decoded(entry.value))
        producer = recogniser(entry.value, producers)
        if producer and not producer.whole_file:
            yield from _read(producer, [entry], entry.value)
        elif producer and not whole:
            raise NeedsWholeFile
        elif producer:
            _, own = claimed.setdefault(producer.name, (producer, []))
            own += (*strays, entry)
            strays.clear()
        elif not isinstance(entry.value, dict):
            yield _unknown(entry)
        elif claimed:
            own.append(entry)
        else:
            strays.append(entry)
            if len(strays) > MAX_STRAYS:
                yield _unknown(strays.popleft())
    yield from map(_unknown, strays)
    for producer, own in claimed.values():
        opening = next(entry.value for entry in own if recogniser(entry.value, [producer]))
        yield from _read(producer, own, opening)


def _unknown(entry: LogEntry) -> SourcedCall:
    return SourcedCall(entry, Skip(entry.line, UNKNOWN))


def _read(producer: Producer, entries: list[LogEntry], opening: Json) -> Iterator[SourcedCall]:
    for record in _records(producer, entries, opening):
        if isinstance(record, Record):
            record.producer = producer.name
        at = bisect_right(entries, record.line, key=lambda entry: entry.line)
        yield SourcedCall(entries[at - 1], record)


def _records(producer: Producer, entries: list[LogEntry], opening: Json) -> Iterator[Record | Skip]:
    try:
        reader = producer.read(opening) if isinstance(producer.read, type) else producer.read
        for entry in entries:
            yield from _items(producer, reader, entry)
        yield from reader.finish() if isinstance(reader, Transcript) else ()
    except Exception as error:
        yield Skip(entries[0].line, reason_for(error))


def _items(producer: Producer, reader: Any, entry: LogEntry) -> Iterator[Record | Skip]:
    """A bad item costs neither its neighbours nor the other entries."""
    try:
        for item in producer.items(entry.value):
            try:
                if isinstance(reader, Transcript):
                    reader.add(entry.line_of(item), item)
                elif record := reader(item):
                    record.line = entry.line_of(item)
                    yield record
            except Exception as error:
                yield Skip(entry.line_of(item), reason_for(error))
    except Exception as error:
        yield Skip(entry.line, reason_for(error))
