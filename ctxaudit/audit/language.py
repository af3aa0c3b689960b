"""The language of rules: sandboxed Jinja expressions and templates over the measures."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

Lookup = Callable[[str], Any]


def _plural(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


FILTERS: dict[str, Callable[..., str]] = {
    "number": lambda value: f"{round(value):,}",
    "percent": lambda share: f"{share:.0%}",
    "usd": lambda value: f"${value:,.2f}" if abs(value) >= 0.1 else f"${value:.4f}",
    "duration": _duration,
    "plural": _plural,
}

ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=StrictUndefined, optimized=False)
ENVIRONMENT.filters |= FILTERS


class Code:
    """An expression, or a template of text. It is compiled when first used."""

    def __init__(self, source: str, *, is_text: bool) -> None:
        self.source, self.is_text = source, is_text

    @cached_property
    def tree(self) -> nodes.Node:
        if self.is_text:
            return ENVIRONMENT.parse(self.source)
        parser = Parser(ENVIRONMENT, self.source, state="variable")
        expression = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail(f"unexpected '{parser.stream.current}'")
        return nodes.Template([nodes.Assign(nodes.Name("_value", "store"), expression)])

    @cached_property
    def names(self) -> set[str]:
        """The variables that it reads and does not define."""
        found = list(self.tree.find_all(nodes.Name))
        defined = {name.name for name in found if name.ctx != "load"} | {"loop"}
        return {name.name for name in found} - defined - ENVIRONMENT.globals.keys()

    @cached_property
    def _run(self) -> Callable[[dict[str, Any]], Any]:
        if self.is_text:
            return ENVIRONMENT.from_string(self.source).render
        return ENVIRONMENT.compile_expression(self.source, undefined_to_none=False)

    def __call__(self, lookup: Lookup) -> Any:
        value = self._run({name: lookup(name) for name in self.names})
        # Turning an undefined value into text raises the error that names it.
        return str(value) if isinstance(value, Undefined) else value


@cache
def expression(source: object) -> Code:
    return Code(str(source), is_text=False)


@cache
def template(source: str) -> Code:
    return Code(source, is_text=True)
