"""Files to tasks of about equal size."""

import json
from collections.abc import Iterable, Iterator, Sequence

from ctxaudit.readers.file import File, Shard
from ctxaudit.readers.interface import Producer
from ctxaudit.readers.routing import recogniser

Task = list[Shard]

_LINES_PROBED = 20


def tasks_of(files: Iterable[File], producers: Sequence[Producer], size: int) -> Iterator[Task]:
    """Large files are split where they can be, and small ones go together."""
    task: Task = []
    filled = 0
    for file in files:
        for shard in _shards(file, producers, size):
            task.append(shard)
            filled += shard.size * file.expansion
            if filled >= size:
                yield task
                task, filled = [], 0
    if task:
        yield task


def _shards(file: File, producers: Sequence[Producer], size: int) -> list[Shard]:
    if file.archive or (file.size or 0) <= size or not _has_independent_lines(file, producers):
        return [Shard(file)]
    starts = range(0, file.size or 0, size)
    return [Shard(file, *ends) for ends in zip(starts, [*starts[1:], None], strict=True)]


def _has_independent_lines(file: File, producers: Sequence[Producer]) -> bool:
    """A guess from its first lines. If it proves wrong, the file is read again, whole."""
    try:
        with file.open() as stream:
            head = stream.read(4 * 2**20)
    except OSError:
        return False  # reported when the file is read
    for line in head.split(b"\n", _LINES_PROBED)[:-1]:
        try:
            value = json.loads(line[line.find(b"{") :].decode())
        except (ValueError, RecursionError):
            continue
        if producer := recogniser(value, producers):
            return not producer.whole_file
    return False
