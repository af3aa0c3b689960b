"""Sources to calls."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ctxaudit import tokens
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.readers.builder import CallBuilder
from ctxaudit.readers.producer import Entry, Skip
from ctxaudit.readers.producers import PRODUCERS
from ctxaudit.readers.record import Record
from ctxaudit.readers.routing import reason_for, route
from ctxaudit.readers.sources import Source, files_of
from ctxaudit.trace import Call, Skipped

# Called with the bytes read so far and, where it is known, the total.
Progress = Callable[[int, int | None], None]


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
    sources = list(sources)
    files = files_of(source for source in sources if not isinstance(source, Mapping))
    given = [source for source in sources if isinstance(source, Mapping)]
    total = None if "-" in files else sum(Path(file).stat().st_size for file in files)
    reading = Reading(files=len(files), tokenizer=tokens.resolve(settings.tokenizer, total))
    builder = CallBuilder(Catalog(settings), reading.tokenizer, settings.model)
    inputs = [("<stdin>" if file == "-" else file, _entries(file)) for file in files]
    inputs.append(("<records>", (Entry(n, dict(value)) for n, value in enumerate(given, 1))))
    for file, entries in inputs:
        for _, producer, record in route(entries, PRODUCERS):
            if isinstance(record, Record):
                try:
                    reading.calls.append(builder.build(record, file, producer))
                    continue
                except Exception as error:
                    record = Skip(record.line, reason_for(error))
            reading.skipped.append(Skipped(file, *record))
        builder.end_file()
    return reading


def _entries(file: str) -> Iterator[Entry | Skip]:
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
        for number, line in enumerate(stream, 1):
            if not line.strip():
                continue
            try:
                value = json.loads(line + stream.read() if line.strip() in b"{[" else line)
            except ValueError:
                yield Skip(number, "not valid JSON")
                continue
            for item in value if isinstance(value, list) else [value]:
                yield Entry(number, item)
