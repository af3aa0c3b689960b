"""Most logs have one object on each line. Those are parsed straight from their bytes."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BytesIO
from itertools import chain

from ctxaudit.readers.entry import MAX_ENTRY, LogEntry
from ctxaudit.trace.json_values import loads

_OPENINGS = b'{"', BOM_UTF8 + b'{"'


class JsonLines:
    """Yields such lines up to the first other one, and leaves the `rest` to `JsonEntries`."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.rest, self.line = chunks, 1  # where the rest begins

    def __iter__(self) -> Iterator[LogEntry]:
        chunks, begun, size = self.rest, list[bytes](), 0
        for chunk in chunks:
            lines = BytesIO(chunk)
            for line in lines:
                if begun or not line.endswith(b"\n"):
                    begun.append(line)
                    size += len(line)
                    if not line.endswith(b"\n"):
                        if size <= MAX_ENTRY and begun[0].startswith((b"{", *_OPENINGS)):
                            continue
                        self.rest = chain(begun, chunks)  # such as an array, which is streamed
                        return
                    line, begun, size = b"".join(begun), [], 0
                if (entry := self._entry(line)) is not None:
                    yield entry
                elif self.line == 1 or line.strip():
                    self.rest = chain([line + lines.read()], chunks)
                    return
                self.line += 1
        self.rest = iter(begun)

    def _entry(self, line: bytes) -> LogEntry | None:
        if not line.startswith(_OPENINGS) or len(line) > MAX_ENTRY:
            return None
        try:
            return LogEntry(self.line, loads(line.removeprefix(BOM_UTF8)))
        except (ValueError, RecursionError):
            return None
