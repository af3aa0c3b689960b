"""Files to calls: a file per producer's envelope."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from ctxaudit.config import Settings
from ctxaudit.trace import Call, Skipped

# A file, a folder, a glob, a URL, "-" for standard input, or a record in memory.
Source = str | PathLike[str] | Mapping[str, Any]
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
    raise NotImplementedError
