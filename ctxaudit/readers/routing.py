"""Each entry to the producer that recognises it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from ctxaudit.apis import Unreadable
from ctxaudit.readers.producer import Entry, Producer, Skip
from ctxaudit.readers.record import Record

# Finding the entry that a producer stumbles on means reading the file again several times.
MAX_STUMBLES = 20

Routed = tuple[Entry, str, Record | Skip]  # with the producer's name


def route(entries: Iterable[Entry | Skip], producers: Sequence[Producer]) -> Iterator[Routed]:
    """The records of one file. Those of producers that need the whole file come last."""
    claimed: dict[Producer, list[Entry]] = {}
    strays: list[Entry] = []
    for entry in entries:
        if isinstance(entry, Skip):
            yield Entry(entry.line, None), "", entry
        elif (producer := _recogniser(entry, producers)) is None:
            strays.append(entry)
        elif producer.independent:
            for record in _read_alone(producer, entry):
                yield entry, producer.name, record
        else:
            claimed.setdefault(producer, []).append(entry)
    for producer, own in claimed.items():
        own = sorted(own + [e for e in strays if isinstance(e.value, dict)], key=lambda e: e.line)
        strays = [e for e in strays if not isinstance(e.value, dict)]
        by_line = {entry.line: entry for entry in own}
        for record in _read_together(producer, own):
            yield by_line.get(record.line, own[0]), producer.name, record
    for entry in strays:
        yield entry, "", Skip(entry.line, "not a request or a record of any known format")


def reason_for(error: Exception) -> str:
    """Only our own messages are shown: any other might quote the log."""
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, RecursionError):
        return "nested too deeply"
    return "a field is missing or has an unexpected type"


def _recogniser(entry: Entry, producers: Sequence[Producer]) -> Producer | None:
    if isinstance(entry.value, dict):
        for producer in producers:
            try:
                if producer.recognises(entry.value):
                    return producer
            except Exception:
                continue
    return None


def _read_alone(producer: Producer, entry: Entry) -> Iterator[Record | Skip]:
    try:
        yield from producer.read([entry])
    except Exception as error:
        yield Skip(entry.line, reason_for(error))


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
