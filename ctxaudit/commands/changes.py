"""The options that say what to change, for `whatif` and `plan`."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from ctxaudit.errors import UsageError

if TYPE_CHECKING:
    from ctxaudit.planning.choices import Choices


def _option(name: str, metavar: str, description: str, **checks: Any) -> Any:
    return Option(name, metavar=metavar, help=description, **checks)


# Each is a list, so that a second value is seen and does not silently replace the first.
Models = Annotated[
    list[str] | None, _option("--model", "NAME", "Use this model. Repeat it to compare several.")
]
Batch = Annotated[bool, Option("--batch", help="Use the provider's batch API.")]
Window = Annotated[
    list[int] | None, _option("--window", "TOKENS", "Hold calls to this window.", min=1, max=10**9)
]
History = Annotated[
    list[str] | None,
    _option("--history", "HOW", "window:N, batch:N, summary:N or selective:N earlier turns."),
]
Tools = Annotated[
    list[str] | None,
    _option("--tools", "WHICH", "used: drop the unused ones. deferred: defer them."),
]
ToolResults = Annotated[
    list[str] | None, _option("--tool-results", "HOW", "cap:TOKENS, clear:N or delegate[:RATIO].")
]
Chunks = Annotated[list[str] | None, _option("--chunks", "HOW", "top:N, fit or floor:TOKENS.")]
Compact = Annotated[
    list[str] | None,
    _option("--compact", "HOW", "extractive, abstractive or map-reduce, each with [:RATIO]."),
]
SummaryModel = Annotated[
    list[str] | None,
    _option("--summary-model", "NAME", "The model that summarizes, compacts or reports."),
]
SummaryRatio = Annotated[
    list[float] | None, _option("--summary-ratio", "N", "Tokens of history to one of summary.")
]
SummaryTokens = Annotated[
    list[int] | None,
    _option("--summary-tokens", "N", "A fixed size for the summary.", min=1, max=10**9),
]
Cache = Annotated[
    list[str] | None, _option("--cache", "HOW", "off, or best: every safe cache change that pays.")
]
Ttl = Annotated[
    list[str] | None,
    _option("--ttl", "LIFETIME", "short (5m, 30m) or long (1h, 12h) cache lifetime."),
]
Best = Annotated[bool, Option("--best", help="Search for the cheapest plan that fits the window.")]


def chosen(context: Context) -> "Choices":
    """The command's parameters have the names of the fields of `Choices`."""
    from ctxaudit.planning.choices import Choices

    given = {field.name: context.params[field.name] for field in fields(Choices)}
    for name, values in given.items():
        if not isinstance(values, bool):
            distinct = tuple(dict.fromkeys(values or ()))
            if name != "model" and distinct[1:]:
                raise UsageError(f"--{name.replace('_', '-')} takes one value, and is given twice.")
            given[name] = distinct if name == "model" else next(iter(distinct), None)
    return Choices(**given)
