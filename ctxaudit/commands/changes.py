"""The options that say what to change, for `whatif` and `plan`."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

if TYPE_CHECKING:
    from ctxaudit.planning.choices import Choices


def _option(name: str, metavar: str, description: str, **checks: Any) -> Any:
    return Option(name, metavar=metavar, help=description, **checks)


Models = Annotated[
    list[str] | None, _option("--model", "NAME", "Use this model. Repeat it to compare several.")
]
Batch = Annotated[bool, Option("--batch", help="Use the provider's batch API.")]
Window = Annotated[
    int | None, _option("--window", "TOKENS", "Hold calls to this window.", min=1, max=10**9)
]
History = Annotated[
    str | None,
    _option("--history", "HOW", "window:N, batch:N, summary:N or selective:N earlier turns."),
]
Tools = Annotated[
    str | None, _option("--tools", "WHICH", "used: drop the unused ones. deferred: defer them.")
]
ToolResults = Annotated[
    str | None, _option("--tool-results", "HOW", "cap:TOKENS, clear:N or delegate[:RATIO].")
]
Chunks = Annotated[str | None, _option("--chunks", "HOW", "top:N, fit or floor:TOKENS.")]
Compact = Annotated[
    str | None,
    _option("--compact", "HOW", "extractive, abstractive or map-reduce, each with [:RATIO]."),
]
SummaryModel = Annotated[
    str | None,
    _option("--summary-model", "NAME", "The model that summarizes, compacts or reports."),
]
SummaryRatio = Annotated[
    float | None, _option("--summary-ratio", "N", "Tokens of history to one of summary.")
]
SummaryTokens = Annotated[
    int | None, _option("--summary-tokens", "N", "A fixed size for the summary.", min=1, max=10**9)
]
Cache = Annotated[
    str | None, _option("--cache", "HOW", "off, or best: every safe cache change that pays.")
]
Ttl = Annotated[
    str | None, _option("--ttl", "LIFETIME", "short (5m, 30m) or long (1h, 12h) cache lifetime.")
]
Best = Annotated[bool, Option("--best", help="Search for the cheapest plan that fits the window.")]


def chosen(context: Context) -> "Choices":
    """The command's parameters have the names of the fields of `Choices`."""
    from ctxaudit.planning.choices import Choices

    given = {field.name: context.params[field.name] for field in fields(Choices)}
    given["model"] = tuple(dict.fromkeys(given["model"] or ()))
    return Choices(**given)
