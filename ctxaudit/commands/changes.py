"""The options that say what to change, for `whatif` and `plan`."""

from collections.abc import Collection
from dataclasses import fields
from typing import TYPE_CHECKING

from typer import Context

from ctxaudit.commands.options import option
from ctxaudit.errors import UsageError

if TYPE_CHECKING:
    from ctxaudit.planning.choices import Choices

_SIZE = {"min": 1, "max": 10**9}
# Each is a list, so that a second value is seen and does not silently replace the first.
CHANGES = [
    *option("--model NAME", "Use this model. Repeat it to compare several.", list[str]),
    *option("--batch", "Use the provider's batch API.", bool),
    *option("--window TOKENS", "Hold calls to this window.", list[int], **_SIZE),
    *option("--history HOW", "window:N, batch:N, summary:N or selective:N past turns.", list[str]),
    *option("--tools WHICH", "used: drop the unused ones. deferred: defer them.", list[str]),
    *option("--tool-results HOW", "cap:TOKENS, clear:N or delegate[:RATIO].", list[str]),
    *option("--chunks HOW", "top:N, fit or floor:TOKENS.", list[str]),
    *option("--compact HOW", "extractive, abstractive or map-reduce, with [:RATIO].", list[str]),
    *option("--summary-model NAME", "The model that summarizes, compacts or reports.", list[str]),
    *option("--summary-ratio N", "Tokens of history to one of summary.", list[float]),
    *option("--summary-tokens N", "A fixed size for the summary.", list[int], **_SIZE),
    *option("--cache HOW", "off, or best: every safe cache change that pays.", list[str]),
    *option("--ttl LIFETIME", "short (5m, 30m) or long (1h, 12h) cache lifetime.", list[str]),
    *option("--change NAME[:ARGS]", "Any change, by its name. Repeatable.", list[str]),
]
BEST = option("--best", "Search for the cheapest plan that fits the window.", bool)
FIX = [
    *option("--fix", "Make the changes that `ctxaudit fix` would write.", bool),
    *option("--unsafe", "With --fix: also those that lose content.", bool),
]
_REPEATABLE = "model", "change"


def chosen(context: Context, without: Collection[str] = ()) -> "Choices":
    """The command's parameters have the names of the fields of `Choices`."""
    from ctxaudit.planning.choices import Choices

    names = (field.name for field in fields(Choices) if field.name not in without)
    given = {name: context.params.get(name, False) for name in names}
    for name, values in given.items():
        if not isinstance(values, bool):
            distinct = tuple(dict.fromkeys(values or ()))
            if name not in _REPEATABLE and distinct[1:]:
                raise UsageError(f"--{name.replace('_', '-')} takes one value, and is given twice.")
            given[name] = distinct if name in _REPEATABLE else next(iter(distinct), None)
    return Choices(**given)
