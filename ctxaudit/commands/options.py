"""Options that commands share. A command names the groups that it `takes`."""

from collections.abc import Callable, Iterable, Sequence
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Context, Option

if TYPE_CHECKING:
    from ctxaudit.config import Settings

Command = Callable[..., None]


def option(usage: str, description: str, kind: Any = str, **checks: Any) -> list[Parameter]:
    """A group of one, written as help shows it: `-j --jobs N`."""
    flags = [word for word in usage.split() if word.startswith("-")]
    metavar = None if usage.endswith(flags[-1]) else usage.split()[-1]
    declared = Option(*reversed(flags), metavar=metavar, help=description, **checks)
    name = flags[-1].removeprefix("--").replace("-", "_")
    kind, unset = (bool, False) if kind is bool else (kind | None, None)
    annotation = Annotated[kind, declared]
    return [Parameter(name, Parameter.KEYWORD_ONLY, default=unset, annotation=annotation)]


def amount(usage: str, description: str, least: float = 0) -> list[Parameter]:
    """An option for a real number. Neither JSON nor a projection can hold infinity or NaN."""

    def check(value: float | None) -> float | None:
        if value is not None and not least <= value <= 1e12:
            raise BadParameter(f"give a number from {least} to a trillion.")
        return value

    return option(usage, description, float, callback=check)


def takes(*groups: Sequence[Parameter]) -> Callable[[Command], Command]:
    """Adds options to a command. It reads them by `settings(context)`, or in `context.params`."""

    def extend(command: Command) -> Command:
        own = signature(command).parameters

        def run(**given: Any) -> None:
            command(**{name: given[name] for name in own})

        every = [*own.values(), *(parameter for group in groups for parameter in group)]
        run.__signature__ = signature(command).replace(parameters=every)  # type: ignore[attr-defined]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        return run

    return extend


Paths = Annotated[
    list[str],
    Argument(metavar="PATH...", help="Files, folders, globs or URLs; - for standard input."),
]
Format = Annotated[Literal["text", "json"], Option("--format", help="How to print the result.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show everything, unfolded.")]

CONFIG = option("--config FILE", "Configuration to use instead of the nearest.", Path)
MODEL = option("--model NAME", "The model of calls that name none.")
NO_EXCERPTS = option("--no-excerpts", "Leave all prompt text out.", bool)
VOLUME = amount("--calls-per-day N", "The volume to project a month from.", 0.001)
TOKENIZER = option("--tokenizer METHOD", "auto, estimate, local, ctok, api or hf:NAME.")
PRICES = option("--prices FILE", "Newer prices, saved by 'ctxaudit prices'.", Path)
READING = [
    *option("--since TIME", "Report calls from then on: 2026-03-02, 2026-03-02T09:30 or 7d."),
    *option("--until TIME", "Report calls before this time, or to the end of this day."),
    *option("--where FIELD=VALUE", "Report only the calls with this value. Repeatable.", list[str]),
    *option("--timezone NAME", "For days and times, such as Asia/Tokyo. Default: UTC."),
    *option("--input-format NAME", "Read every file as this producer's log."),
    *TOKENIZER,
    *option("--reranker NAME", "Rank unscored chunks with this cross-encoder, not BM25."),
    *PRICES,
    *option("--strict", "Exit 2 if any input has to be skipped.", bool),
    *option("-j --jobs N", "Processes to work with. Default: the cores.", int, min=1),
    *option("--scheduler ADDRESS", "Work on this Dask cluster."),
]
LOGS = [*CONFIG, *MODEL, *READING]
OWN_RULES = option("--rules DIR", "A folder of your own rules.", list[Path])
SELECT = option("--select NAMES", "Run only these rules or categories.", list[str])
IGNORE = option("--ignore NAMES", "Leave out these rules or categories.", list[str])
RULES = [*SELECT, *IGNORE, *OWN_RULES]
RESULTS = option("--results FILE", "What `verify` and `probe` measured, from --save.", Path)
_SEVERITY = Literal["error", "warning", "info", "never"]
_TEXT_CHANGE = Literal["removed", "changed", "never"]
COST_PER = option(
    "--cost-per", "Compare the cost of this. Default: call.", Literal["call", "session", "run"]
)
GATES = [
    *option("--fail-on", "The lowest severity that fails the run. Default: error.", _SEVERITY),
    *option("--min-score N", "Fail under this score.", int, min=0, max=100),
    *amount("--max-cost-per-call USD", "Fail above this cost of a call, or of --cost-per."),
    *option("--baseline FILE", "A JSON report: fail only on what is new or worse.", Path),
    *amount("--max-cost-increase PERCENT", "Fail this far above the baseline's cost."),
    *COST_PER,
    *option("--fail-on-text", "Fail on fixed text that differs from the baseline's.", _TEXT_CHANGE),
    *option("--no-baseline", "Leave out the configured baseline, as to save a new one.", bool),
]


def settings(context: Context, **overrides: Any) -> "Settings":
    """The configuration, under each of the command's options that has a setting's name."""
    from ctxaudit import config

    given = context.params
    flags = {name: given.get(name) for name in config.Settings.__annotations__}
    flags["select"], flags["ignore"] = names(flags["select"]), names(flags["ignore"])
    flags["strict"] = flags["strict"] or None
    flags["excerpts"] = False if given.get("no_excerpts") else None
    loaded = config.load(given["config"], **flags | overrides)
    if loaded.results and "results" in given:  # a faulty file is named even if nothing reads it
        from ctxaudit.analysis.measured.file import SavedResults

        SavedResults.read(loaded.results)
    return loaded.without_baseline() if given.get("no_baseline") else loaded


def names(values: Iterable[str] | None) -> tuple[str, ...]:
    """The names in an option that may be repeated or hold a list with commas."""
    return tuple(name for value in values or () for name in value.replace(",", " ").split())
