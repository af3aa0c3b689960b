"""What the user named, to the files that it stands for."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ctxaudit.errors import UsageError

# A file, a folder, a glob, a URL, "-" for standard input, or a record in memory.
Source = str | PathLike[str] | Mapping[str, Any]


def files_of(names: Iterable[str | PathLike[str]]) -> list[str]:
    found: dict[Path, str] = {}
    for name in map(fspath, names):
        for file in _expand(name):
            found.setdefault(Path(file).resolve(), file)
    return list(found.values())


def _expand(name: str) -> Iterator[str]:
    matches = [name] if name == "-" or Path(name).exists() else glob.glob(name, recursive=True)  # noqa: PTH207
    if not matches:
        raise UsageError(f"{name}: no such file or folder.")
    for match in sorted(matches):
        if Path(match).is_dir():
            yield from sorted(map(str, Path(match).rglob("*.json*")))
        else:
            yield match
