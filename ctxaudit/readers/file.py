"""A file, wherever it lies, and the text of a stretch of it."""

import codecs
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from io import BytesIO
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

CHUNK = 2**17  # a few of them fit in a core's cache
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
ARCHIVES = {".gz": "gzip", ".zst": _ZSTD, ".bz2": "bz2", ".xz": "lzma"}
# An archive is known by its first bytes, whatever its name.
_OPENINGS = {b"\x1f\x8b": ".gz", b"\x28\xb5\x2f\xfd": ".zst", b"BZh": ".bz2", b"\xfd7zXZ": ".xz"}
_ZIP = b"PK\x03\x04"
_ZIPFILE = "zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile"


class ForeignZip(OSError):
    def __init__(self) -> None:
        super().__init__(None, "it is a compressed zip archive: unpack it")


@dataclass(frozen=True)
class File:
    name: str  # as reports show it
    place: Path | str | IO[bytes]  # an absolute path, a URL, or a private copy of a stream
    size: int | None
    named: bool = True  # by the user, rather than found in a folder
    doubtful: bool = False  # found in a folder under a name that may or may not be a log's

    @property
    def archive(self) -> bool:
        """By its name."""
        return self.name.lower().endswith(tuple(ARCHIVES))

    @property
    def suffix(self) -> str:
        """Of what it holds, once unpacked."""
        path = PurePosixPath(self.name.lower())
        return (path.with_suffix("") if self.archive else path).suffix

    @property
    def expansion(self) -> int:
        """About how many bytes of log each of its bytes stands for."""
        return 8 if self.archive else 1

    @property
    def portable(self) -> bool:
        """Another process can open it."""
        return isinstance(self.place, Path | str)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if isinstance(self.place, Path):
            is_stream = self.place.name == "events" and self.place.is_dir()
            return _events(self.place) if is_stream else self.place.open("rb")
        if isinstance(self.place, str):
            import fsspec

            system, path = fsspec.url_to_fs(self.place)
            return system.open(path, "rb", block_size=8 * 2**20)  # type: ignore[no-any-return]
        self.place.seek(0)
        return nullcontext(self.place)


class Shard(NamedTuple):
    """The lines of a file that begin in a range of bytes."""

    file: File
    start: int = 0
    end: int | None = None

    @property
    def whole(self) -> bool:
        return not self.start and self.end is None

    @property
    def size(self) -> int:
        return (self.end or self.file.size or 0) - self.start


class ShardText:
    """A shard's text, a chunk at a time. It ends early where the file is damaged."""

    def __init__(self, shard: Shard, advance: Callable[[int], None] | None = None) -> None:
        self._shard, self._advance = shard, advance
        self.damaged = self.was_packed = False

    def __iter__(self) -> Iterator[str]:
        return decoded_chunks(self.chunks(), is_start=not self._shard.start)

    def chunks(self) -> Iterator[bytes]:
        file, start, end = self._shard
        with file.open() as stream:
            try:
                unpacked = _unpacked(stream) if self._shard.whole else None
                self.was_packed = unpacked is not None
                for chunk in unpacked or _between(stream, start, end):
                    yield chunk
                    if self._advance:
                        self._advance(stream.tell() - start)
            except ForeignZip:
                raise
            except Exception:  # every archive and object store has errors of its own
                self.damaged = True


def decoded_chunks(chunks: Iterator[bytes], *, is_start: bool) -> Iterator[str]:
    """Only the start of a file shows an encoding other than UTF-8."""
    first = next(chunks, b"")
    encoding = json.detect_encoding(first) if is_start else "utf-8"
    return codecs.iterdecode(chain([first], chunks), encoding, "replace")


def _unpacked(stream: IO[bytes]) -> Iterator[bytes] | None:
    head = stream.read(8)
    stream.seek(0)
    for opening, suffix in _OPENINGS.items():
        if head.startswith(opening):  # `read` would lose what precedes a cut
            return iter(partial(import_module(ARCHIVES[suffix]).open(stream).read1, CHUNK), b"")
    return _evaluation(stream) if head.startswith(_ZIP) else None


def _evaluation(stream: IO[bytes]) -> Iterator[bytes]:
    """Inspect AI's `.eval`: its header, and then a line for each sample."""
    with import_module(_ZIPFILE).ZipFile(stream) as archive:
        names = dict.fromkeys(archive.namelist())  # a sample that was retried is there twice
        header = next(
            (name for name in ("header.json", "_journal/start.json") if name in names), None
        )
        if header is None:
            raise ForeignZip
        samples = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
        for name in (header, *samples):
            with archive.open(name) as member:
                yield from map(_one_line, iter(partial(member.read, CHUNK), b""))
            yield b"\n"


def _events(folder: Path) -> IO[bytes]:
    """OpenHands keeps a file for each event. They are read as one, with a line for each."""
    files = (file for file in folder.iterdir() if file.stem.isdecimal())
    ordered = sorted(files, key=lambda file: int(file.stem))
    return BytesIO(b"".join(_one_line(file.read_bytes()) + b"\n" for file in ordered))


def _one_line(data: bytes) -> bytes:
    return data.replace(b"\n", b" ")


def _between(stream: IO[bytes], start: int, end: int | None) -> Iterator[bytes]:
    stop = sys.maxsize if end is None else _seek_line(stream, end)
    left = stop - _seek_line(stream, start)
    while left > 0 and (chunk := stream.read(min(CHUNK, left))):
        left -= len(chunk)
        yield chunk


def _seek_line(stream: IO[bytes], offset: int) -> int:
    """Goes to the first line that begins at or after an offset."""
    stream.seek(max(0, offset - 1))
    if offset:
        stream.readline()
    return stream.tell()
