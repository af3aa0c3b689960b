"""Each entry to the producer that recognises it."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean
from ctxaudit.readers.producer import Entry, Producer, Skip, reason_for
from ctxaudit.readers.producers import PRODUCERS, mapped, text
from ctxaudit.readers.producers.shared.fields import decoded
from ctxaudit.readers.record import Record

UNKNOWN = "not a request, or a record of a known format"
# Entries of no known format that wait for a transcript to claim them as its bookkeeping.
MAX_STRAYS = 1000
# Finding the entry that a producer stumbles on means going through its entries several times.
MAX_STUMBLES = 20


class Routed(NamedTuple):
    entry: Entry
    record: Record | Skip
    producer: str = ""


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
        return [*named, replace(named[-1], recognises=lambda _: True)]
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
    entries: Iterable[Entry | Skip], producers: Sequence[Producer], whole: bool
) -> Iterator[Routed]:
    """The records of a file, or of a part of one. Those that need the whole file come last."""
    claimed: dict[Any, tuple[Producer, list[Entry]]] = {}
    strays: deque[Entry] = deque()
    for entry in entries:
        if isinstance(entry, Skip):
            yield Routed(Entry(entry.line, None), entry)
            continue
        if isinstance(entry.value, str):
            entry = Entry(entry.line, decoded(entry.value))
        producer = recogniser(entry.value, producers)
        if producer and producer.independent:
            yield from _read_alone(producer, entry)
        elif producer and not whole:
            raise NeedsWholeFile
        elif producer:
            _, own = claimed.setdefault(producer.read, (producer, []))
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
        lines = [entry.line for entry in own]
        for record in _read_together(producer, own.copy()):
            yield Routed(own[bisect_right(lines, record.line) - 1], record, producer.name)


def _unknown(entry: Entry) -> Routed:
    return Routed(entry, Skip(entry.line, UNKNOWN))


def _read_alone(producer: Producer, entry: Entry) -> Iterator[Routed]:
    try:
        for record in producer.read([entry]):
            yield Routed(entry, record, producer.name)
    except Exception as error:
        yield Routed(entry, Skip(entry.line, reason_for(error)))


def _read_together(producer: Producer, entries: list[Entry]) -> list[Record | Skip]:
    """Leaves out each entry that the producer stumbles on, found by bisection."""

    def attempt(count: int) -> list[Record | Skip] | Exception:
        try:
            return list(producer.read(entries[:count])) if count else []
        except Exception as error:
            return error

    def fails(count: int) -> bool:
        return isinstance(attempt(count), Exception)

    skips: list[Record | Skip] = []
    while isinstance(result := attempt(len(entries)), Exception):
        bad = bisect_left(range(len(entries)), True, key=fails) - 1
        end = bad + 1 if len(skips) < MAX_STUMBLES else len(entries)
        skips += [Skip(entry.line, reason_for(result)) for entry in entries[bad:end]]
        del entries[bad:end]
    return result + skips
