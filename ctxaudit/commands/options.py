"""Arguments and options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Context, Option

if TYPE_CHECKING:
    from ctxaudit.config import Settings


def amount(flag: str, metavar: str, description: str, least: float = 0) -> Any:
    """An option for a real number. Neither JSON nor a projection can hold infinity or NaN."""

    def check(value: float | None) -> float | None:
        if value is not None and not least <= value <= 1e12:
            raise BadParameter(f"give a number from {least} to a trillion.")
        return value

    return Option(flag, metavar=metavar, help=description, callback=check)


Paths = Annotated[
    list[str],
    Argument(metavar="PATH...", help="Files, folders, globs or URLs; - for standard input."),
]
Format = Annotated[Literal["text", "json"], Option("--format", help="How to print the result.")]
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
    float | None, amount("--calls-per-day", "N", "The volume to project a month from.", 0.001)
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
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show everything, unfolded.")]


def settings(context: Context, **overrides: Any) -> "Settings":
    """The configuration, under each of the command's parameters that has a setting's name."""
    from ctxaudit import config

    given = context.params
    flags = {name: given.get(name) for name in config.Settings.__annotations__}
    flags["select"], flags["ignore"] = names(flags["select"]), names(flags["ignore"])
    flags["strict"] = flags["strict"] or None
    flags["excerpts"] = False if given.get("no_excerpts") else None
    return config.load(given["config"], **flags | overrides)


def names(values: Iterable[str] | None) -> tuple[str, ...]:
    """The names in an option that may be repeated or hold a list with commas."""
    return tuple(name for value in values or () for name in value.replace(",", " ").split())
