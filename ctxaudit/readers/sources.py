"""What the user named, to the files that it stands for."""

import glob
import json
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from ctxaudit.errors import UsageError
from ctxaudit.readers.file import ARCHIVES, CHUNK, File

# A file, a folder, a glob, a URL, "-" for standard input, or a record in memory.
Source = str | os.PathLike[str] | Mapping[str, Any]

# Such as calls.jsonl, calls.log.1, calls.jsonl.2026-06-01.gz and 000000.gz
_LOG_NAME = re.compile(r"\.(jsonl?|ndjson|har|log|traj|eval)([.-][\d._T-]+)?$", re.I)
_EVENT_NAME = re.compile(r"\d+\.json")
_CASSETTE_NAME = re.compile(r"(cassette|vcr).*\.ya?ml$", re.I)
# Such as part-00000, calls.txt and calls.jsonl.old
_DOUBTFUL_NAME = re.compile(r"(^|/)[^./]+$|\.(te?xt|out|\d+|(jsonl?|ndjson|har|log)\.\w+)$", re.I)
_ARCHIVE = re.compile(f"({'|'.join(map(re.escape, ARCHIVES))})$", re.I)
_HIDDEN = re.compile(r"(^|/)(\.|node_modules(/|$))")
# How a JSON report, a file of results and one of replies begin.
_OWN_OUTPUT = re.compile(rb'\W*(format":\s*"ctxaudit-|schema_version":\s*\d+,\s*"passed":)')
_URL = re.compile(r"\w[\w+]+://")
_URL_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*=.*")


def files_of(sources: Iterable[Source]) -> list[File]:
    """Those that are read."""
    return [file for file in listing(sources) if not file.doubtful]


def listing(sources: Iterable[Source]) -> list[File]:
    """Each file once, in the order given. Records in memory come last, as one file."""
    found: dict[object, File] = {}
    records = []
    for source in sources:
        if isinstance(source, Mapping):
            records.append(source)
            continue
        name = os.fspath(source)
        try:
            files = list(_expand(name))
        except OSError as error:
            raise UsageError(f"{name}: {error.strerror}.") from None
        if all(file.doubtful for file in files):
            hint = " To read files with other names, name them or use a glob." * bool(files)
            raise UsageError(f"{_URL_SECRETS.sub('', name)}: no log files there.{hint}")
        for file in files:
            key = file.place if file.portable else (name, file.name)
            if found.setdefault(key, file).doubtful:
                found[key] = file
    return [*found.values(), *([_copy("<records>", map(_line, records))] if records else [])]


def _expand(name: str) -> Iterator[File]:
    if not name:  # as from an unset variable, which must not mean the whole working folder
        raise UsageError("a path is empty.")
    if name == "-":
        if sys.stdin is None:
            raise UsageError("standard input is closed.")
        yield _standard_input(sys.stdin.buffer)
    elif _URL.match(name):
        yield from _remote(name)
    elif os.path.lexists(name):
        yield from _local(name)
    elif matches := glob.glob(str(Path(name).expanduser()), recursive=True):  # noqa: PTH207
        for match in sorted(matches, key=lambda match: (Path(match).is_dir(), match)):
            yield from _local(match)
    else:
        raise UsageError(f"{name}: no such file or folder.")


def _local(name: str) -> Iterator[File]:
    path = Path(name)
    if path.is_dir():
        unlisted: list[OSError] = []
        for file in sorted(_walk(path, unlisted)):
            if file.is_dir():  # of events
                size = sum(event.stat().st_size for event in file.glob("*.json"))
                yield File(str(file), file.resolve(), size, named=False)
                continue
            likely = _likely_log(file.as_posix())
            if (likely or _doubtful(file.name)) and file.is_file():
                if not _is_own_output(file):
                    size = file.stat().st_size
                    yield File(str(file), file.resolve(), size, named=False, doubtful=not likely)
            elif likely and not file.exists():  # a broken link, reported when it is opened
                yield File(str(file), file.absolute(), 0, named=False)
        for folder in sorted(error.filename for error in unlisted):  # reported in the same way
            yield File(folder, Path(folder).absolute(), 0, named=False)
    elif path.is_file():
        yield File(name, path.resolve(), path.stat().st_size)
    else:
        with path.open("rb") as pipe:
            yield _copy(name, pipe)


def _walk(folder: Path, errors: list[OSError]) -> Iterator[Path]:
    """Follows links, but not back to where it has been, or to a folder above this one."""
    seen = set(folder.resolve().parents)
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(name))
        files = [Path(parent, name) for name in names if not _HIDDEN.match(name)]
        is_stream = real.name == "events" and all(_EVENT_NAME.fullmatch(f.name) for f in files)
        yield from [Path(parent)] if files and is_stream else files


def _is_own_output(file: Path) -> bool:
    with suppress(OSError), file.open("rb", buffering=0) as stream:  # reading it will say why not
        return bool(_OWN_OUTPUT.match(stream.read(100)))
    return False


def _likely_log(path: str) -> bool:
    unpacked = _ARCHIVE.sub("", path)
    bare_archive = unpacked != path and "." not in unpacked.rpartition("/")[2]
    return bare_archive or bool(_LOG_NAME.search(unpacked) or _CASSETTE_NAME.search(unpacked))


def _doubtful(path: str) -> bool:
    return bool(_DOUBTFUL_NAME.search(_ARCHIVE.sub("", path)))


def _remote(url: str) -> Iterator[File]:
    import fsspec

    shown = _URL_SECRETS.sub("", url)
    try:
        system, path = fsspec.url_to_fs(url)
        if url.startswith(("http://", "https://")):
            with system.open(path, block_size=0) as stream:  # not every server takes ranges
                yield _copy(shown, iter(lambda: stream.read(CHUNK), b""))
            return
        for match, facts in sorted(system.glob(path, detail=True).items()):
            inside = system.find(match, detail=True) if facts["type"] == "directory" else None
            for found, about in sorted(({match: facts} if inside is None else inside).items()):
                hidden = _HIDDEN.search(found.removeprefix(match))
                named, likely = inside is None, _likely_log(found)
                if named or ((likely or _doubtful(found)) and not hidden):
                    place = system.unstrip_protocol(found)
                    yield File(place, place, about["size"], named, doubtful=not (named or likely))
    except ImportError as error:
        raise UsageError(f"{shown}: {error}") from None
    except Exception as error:  # each store has errors of its own, which may quote a key
        raise UsageError(f"{shown}: cannot be read ({type(error).__name__}).") from None


@lru_cache(1)
def _standard_input(stream: IO[bytes]) -> File:
    """Kept, because some commands go back to their sources."""
    return _copy("<stdin>", stream)


def _copy(name: str, chunks: Iterable[bytes]) -> File:
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    copy.writelines(chunks)
    file = File(name, copy, copy.tell())
    weakref.finalize(file, copy.close)
    return file


def _line(record: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(record, default=_plain).encode() + b"\n"
    except (TypeError, ValueError, RecursionError):
        return b"not JSON\n"  # so that it is skipped, and named by its number


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):  # the providers' SDKs return Pydantic models
        return value.model_dump(mode="json", exclude_none=True)
    return dict(value) if isinstance(value, Mapping) else str(value)
