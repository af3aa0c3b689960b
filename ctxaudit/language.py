"""The language of rules: sandboxed Jinja expressions and templates over the measures."""

import operator
import re
from collections.abc import Callable
from functools import cache, cached_property, reduce
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, nodes
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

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


class _Sandbox(ImmutableSandboxedEnvironment):
    """Judges an attribute once for each type, since that is the slowest step of most rules."""

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, optimized=False)
        self.filters |= FILTERS | {"_look_up": operator.call}
        self._judged: dict[tuple[type, str], bool] = {}

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        key = type(obj), attr
        if key not in self._judged:
            self._judged[key] = super().is_safe_attribute(obj, attr, value)
        return self._judged[key]


ENVIRONMENT = _Sandbox()
_PATH = re.compile(r"[a-z_]+(\.[a-z_]+)*")
_RESERVED = {"true", "false", "none", "not", "loop", "self", *ENVIRONMENT.globals}


class _LateNames(NodeTransformer):
    """Has a name looked up only when it is reached, so that `a and b` may never measure `b`."""

    def __init__(self, names: set[str]) -> None:
        self._names = names

    def visit_Name(self, node: nodes.Name) -> nodes.Node:
        if node.name not in self._names:
            return node
        lookup, name = nodes.Name("_lookup", "load"), nodes.Const(node.name)
        return nodes.Filter(lookup, "_look_up", [name], [], None, None, lineno=node.lineno)


def _free_names(tree: nodes.Template) -> set[str]:
    found = list(tree.find_all(nodes.Name))
    defined = {name.name for name in found if name.ctx != "load"} | {"loop"}
    return {name.name for name in found} - defined - ENVIRONMENT.globals.keys()


class Code:
    """An expression, or a template of text. It is compiled when first used."""

    def __init__(self, source: str, *, is_text: bool) -> None:
        self.source, self.is_text = source, is_text
        # Many expressions are like `cache.unmarked`, and to compile one takes a millisecond.
        steps = source.split(".")
        is_path = not is_text and _PATH.fullmatch(source) and steps[0] not in _RESERVED
        self._path = steps if is_path else None

    @cached_property
    def tree(self) -> nodes.Template:
        return self._parse()

    def _parse(self) -> nodes.Template:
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
        return _free_names(self.tree)

    @cached_property
    def _compiled(self) -> Template:
        tree = self._parse()  # its own, since the visit changes it
        tree = _LateNames(_free_names(tree)).visit(tree)
        return ENVIRONMENT.from_string(tree.set_environment(ENVIRONMENT))

    def __call__(self, lookup: Lookup) -> Any:
        if self._path:
            value = reduce(ENVIRONMENT.getattr, self._path[1:], lookup(self._path[0]))
        else:
            # `Template.render` would copy the globals twice, which takes longer than most rules do.
            context = Context(ENVIRONMENT, {"_lookup": lookup, **ENVIRONMENT.globals}, None, {})
            text = "".join(self._compiled.root_render_func(context))
            value = text if self.is_text else context.vars["_value"]
        # Turning an undefined value into text raises the error that names it.
        return str(value) if isinstance(value, Undefined) else value


@cache
def expression(source: object) -> Code:
    return Code(str(source), is_text=False)


@cache
def template(source: str) -> Code:
    return Code(source, is_text=True)
