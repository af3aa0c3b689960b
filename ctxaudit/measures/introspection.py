"""What rules can see of a group, read from its code: for checking rules, and for the manual."""

import inspect
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from ctxaudit.analysis.hits import Hits

# A parameter of this type is compiled when a rule is checked.
Regex = Annotated[str, "regular expression"]


class Measure(NamedTuple):
    doc: str
    returns: Any
    signature: inspect.Signature | None  # None for one that is not called
    facts: tuple[type, ...]  # of its hits


@cache
def measures_of(holder: type) -> dict[str, Measure]:
    found = {}
    for ancestor in reversed(holder.__mro__):
        for name, value in vars(ancestor).items():
            function = value.func if isinstance(value, cached_property) else value
            function = value.fget if isinstance(value, property) else function
            if inspect.isfunction(function) and not name.startswith("_"):
                signature = inspect.signature(function, eval_str=True)
                unbound = signature.replace(parameters=list(signature.parameters.values())[1:])
                called = unbound if function is value else None
                doc = " ".join((function.__doc__ or "").split())
                returns = signature.return_annotation
                facts = get_args(returns) if get_origin(returns) is Hits else ()
                found[name] = Measure(doc, Hits if facts else returns, called, facts)
    return found
