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
        chunks, begun = self.rest, bytearray()
        for chunk in chunks:
            lines = BytesIO(chunk)
            for line in lines:
                if begun or not line.endswith(b"\n"):
                    begun += line
                    if not line.endswith(b"\n") and len(begun) <= MAX_ENTRY:
                        continue
                    line, begun = bytes(begun), bytearray()
                if (entry := self._entry(line)) is not None:
                    yield entry
                elif self.line == 1 or line.strip() or not line.endswith(b"\n"):
                    self.rest = chain([line + lines.read()], chunks)
                    return
                self.line += 1
        self.rest = iter([bytes(begun)])

    def _entry(self, line: bytes) -> LogEntry | None:
        if not line.startswith(_OPENINGS) or len(line) > MAX_ENTRY:
            return None
        try:
            return LogEntry(self.line, loads(line.removeprefix(BOM_UTF8)))
        except (ValueError, RecursionError):
            return None
