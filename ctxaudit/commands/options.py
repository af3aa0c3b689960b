"""Arguments and options that several commands share."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class TableFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


Paths = Annotated[
    list[str],
    Argument(metavar="PATH...", help="Files, folders, globs or URLs; - for standard input."),
]
Format = Annotated[TableFormat, Option("--format", help="How to print the result.")]
Config = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="Configuration to use instead of the nearest."),
]
DefaultModel = Annotated[
    str | None, Option("--model", metavar="NAME", help="The model of calls that name none.")
]
InputFormat = Annotated[
    str | None,
    Option("--input-format", metavar="NAME", help="Read every file as this producer's log."),
]
Tokenizer = Annotated[
    str | None,
    Option("--tokenizer", metavar="METHOD", help="auto, estimate, ctok, api or hf:NAME."),
]
Strict = Annotated[bool, Option("--strict", help="Exit 2 if any input has to be skipped.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, metavar="N", help="Processes to read with. Default: the cores."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster.")
]
CallsPerDay = Annotated[
    float | None,
    Option(
        "--calls-per-day",
        min=0,
        max=10**12,
        metavar="N",
        help="The volume to project a month from.",
    ),
]
Rules = Annotated[
    list[Path] | None, Option("--rules", metavar="DIR", help="A folder of your own rules.")
]
Select = Annotated[
    list[str] | None,
    Option("--select", metavar="NAMES", help="Run only these rules or categories."),
]
Ignore = Annotated[
    list[str] | None,
    Option("--ignore", metavar="NAMES", help="Leave out these rules or categories."),
]
NoExcerpts = Annotated[bool, Option("--no-excerpts", help="Leave all prompt text out.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show everything.")]


def names(values: Iterable[str] | None) -> tuple[str, ...]:
    """The names in an option that may be repeated or hold a list with commas."""
    return tuple(name for value in values or () for name in value.replace(",", " ").split())
