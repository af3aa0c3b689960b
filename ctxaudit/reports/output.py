"""Standard output, and the JSON that every command prints."""

import io
import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from ctxaudit.errors import UsageError
from ctxaudit.results import SCHEMA_VERSION


def as_json(data: object) -> str:
    """A mapping or a dataclass, which may hold others, as one object with its version."""
    keys = data if isinstance(data, Mapping) else vars(data)
    text = io.StringIO()  # `dumps` would hold each word of a large report as an object
    json.dump({"schema_version": SCHEMA_VERSION, **keys}, text, indent=2, default=vars)
    return text.getvalue() + "\n"


def check_name(output: Path) -> None:
    """Refuses a name that promises something other than a plain file."""
    if str(output) == "-":
        raise UsageError("--output takes a file, not - for standard output.")
    if output.suffix.lower() in (".gz", ".zst", ".bz2", ".xz"):
        raise UsageError(
            f"cannot write {output}: output is not compressed. Leave out {output.suffix}."
        )


def emit(text: str | Iterable[str]) -> None:
    """Writes UTF-8, whatever the locale. A reader that has left, such as `head`, is no error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        for piece in [text] if isinstance(text, str) else text:
            print(piece, end="")
        print(end="", flush=True)
    except OSError as error:
        # Or else Python would try the same write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"cannot write the report: {error.strerror}.") from None
