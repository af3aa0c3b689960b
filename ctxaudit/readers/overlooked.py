"""What a run leaves unread without any one entry being at fault."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile

from ctxaudit.config import Settings
from ctxaudit.errors import did_you_mean
from ctxaudit.readers.entry import LogEntry
from ctxaudit.readers.file import File, Shard, ShardText
from ctxaudit.readers.interface import Skip
from ctxaudit.readers.json_entries import JsonEntries
from ctxaudit.readers.producers import mapped, records
from ctxaudit.readers.routing import producers_for, recognised
from ctxaudit.trace import Call, Skipped

_PROBED = 20  # entries at the top of a file
_OTHER_ARCHIVES = (".zip", ".7z", ".lz4", ".br", ".snappy")


def unread_logs(files: Iterable[File], settings: Settings) -> Iterator[Skipped]:
    """Of a folder's doubtful files, those that begin as a log does. A README does not."""
    producers = producers_for(replace(settings, input_format=None))
    for file in files:
        if file.suffix in _OTHER_ARCHIVES:
            yield Skipped(file.name, 1, "this kind of archive is not read: unpack it")
            continue
        opening = takewhile(lambda entry: isinstance(entry, LogEntry), _first_entries(file))
        if any(producer for _, producer in recognised(opening, producers)):
            reason = "it looks like a log, but is not named as one: to read it, give its path"
            yield Skipped(file.name, 1, reason)


def unmatched_fields(
    names: set[str], calls: Sequence[Call], files: Sequence[File], settings: Settings
) -> Iterator[Skipped]:
    """Each at its line of the configuration, unless the run holds only logs of other formats."""
    meant = {mapped.NAME}
    if settings.fields.keys().isdisjoint(mapped.CONTENT):  # then it only adds to plain records
        meant.add(records.PRODUCER.name)
    source = next((call.file for call in calls if call.producer in meant), None)
    if calls and source is None:
        return
    sample = _first_entries(next((file for file in files if file.name == source), files[0]))
    real = {path for e in sample if isinstance(e, LogEntry) for path in mapped.paths_in(e.value)}
    for name in (name for name in settings.fields if name in names):
        path = settings.fields[name]
        file, _, line = settings.places.get(("fields", name), "<settings>:1").rpartition(":")
        reason = f"fields.{name}: no entry has '{path}'.{did_you_mean(path, real)}"
        yield Skipped(file, int(line), reason)


def _first_entries(file: File) -> Iterator[LogEntry | Skip]:
    with suppress(OSError):
        yield from islice(JsonEntries(ShardText(Shard(file))), _PROBED)
