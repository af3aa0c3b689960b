"""The change flags of `verify`, read into arms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxaudit.catalog import Catalog
from ctxaudit.engine import Edit, Variant
from ctxaudit.errors import UsageError
from ctxaudit.planning.choices import Choices

# Each value of these flags is a change. The other flags say how the changes are made.
ARM_FLAGS = (
    *("model", "history", "tools", "tool_results", "chunks", "compact"),
    *("cache", "ttl", "change"),
)


class Arm(NamedTuple):
    label: str  # as the user would type it
    variant: Variant


def arms_of(
    shared: Choices,
    values: Mapping[str, Sequence[str]],
    catalog: Catalog,
    fixes: Sequence[Edit] = (),
    *,
    together: bool = False,
) -> list[Arm]:
    """An arm for each value of each flag, or one for them all."""
    given = [(flag, value) for flag in values for value in dict.fromkeys(values[flag])]
    fix = ["--fix --unsafe" if shared.unsafe else "--fix"] if shared.fix else []
    if not (given or fix or shared.best):
        raise UsageError("name a change to verify, such as --chunks top:5, or --fix or --best.")
    if together and (given or fix):
        label = " ".join([*fix, *(_typed(*each) for each in given)])
        return [Arm(label, _with(shared, given).variants(catalog, fixes)[0])]
    # A summary's model and size are checked against all the arms, since most have no summary.
    lenient = replace(shared, best=True)
    arms = [Arm(label, lenient.variants(catalog, fixes)[0]) for label in fix]
    arms += [Arm(_typed(*each), _with(lenient, [each]).variants(catalog)[0]) for each in given]
    shared.check(Variant(tuple(each for arm in arms for each in arm.variant.edits)))
    return arms


def candidates(shared: Choices, catalog: Catalog) -> list[Arm]:
    """What --best tries where no change is named."""
    values = {
        "chunks": [f"top:{count}" for count in (1, 2, 3, 5, 10, 20)],
        "history": [f"{how}:{turns}" for how in ("window", "batch") for turns in (1, 3, 10)],
        "tools": ["used"],
        "tool_results": ["cap:500", "cap:2000", "clear:1", "clear:5"],
        "change": ["trim-metadata", "extract-sentences"],
    }
    values["history"] += ["summary:2", "summary:5"]
    return arms_of(shared, values, catalog)


def _with(shared: Choices, given: Sequence[tuple[str, str]]) -> Choices:
    choices = shared
    for flag, value in given:
        if flag == "change":
            choices = replace(choices, change=(*choices.change, value))
        elif getattr(choices, flag):
            raise UsageError(f"with --together, --{flag.replace('_', '-')} takes one value.")
        else:
            choices = replace(choices, **{flag: (value,) if flag == "model" else value})  # type: ignore[arg-type]
    return choices


def _typed(flag: str, value: str) -> str:
    return f"--{flag.replace('_', '-')} {value}"
