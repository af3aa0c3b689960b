"""The language of rules: sandboxed Jinja expressions and templates over the measures."""

import operator
from collections.abc import Callable
from functools import cache, cached_property
from types import MethodType
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

Lookup = Callable[[str], Any]
Evaluator = Callable[[Lookup], Any]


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
_RESERVED = {"loop", "self", *ENVIRONMENT.globals}
_NO_VARIABLES = Context(ENVIRONMENT, {}, None, {})
_COMPARISONS = {"gteq": "ge", "lteq": "le", "gt": "gt", "lt": "lt", "eq": "eq", "ne": "ne"}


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


def _compiled(tree: nodes.Template, *, is_text: bool) -> Evaluator:
    """By Jinja. The tree is changed."""
    tree = _LateNames(_free_names(tree)).visit(tree)
    render = ENVIRONMENT.from_string(tree.set_environment(ENVIRONMENT)).root_render_func

    def evaluate(lookup: Lookup) -> Any:
        # `Template.render` would copy the globals twice, which takes longer than most rules do.
        context = Context(ENVIRONMENT, {"_lookup": lookup, **ENVIRONMENT.globals}, None, {})
        text = "".join(render(context))
        return text if is_text else context.vars["_value"]

    return evaluate


def _evaluator(node: nodes.Node) -> Evaluator:
    """The usual conditions are followed as they stand: to compile one takes a millisecond."""
    match node:
        case nodes.Const(value=value):
            return lambda _: value
        case nodes.Name(name=name) if name not in _RESERVED:
            return lambda lookup: lookup(name)
        case nodes.Getattr(attr=name):
            owner = _evaluator(node.node)
            return lambda lookup: ENVIRONMENT.getattr(owner(lookup), name)
        case nodes.And() | nodes.Or():
            left, right = _evaluator(node.left), _evaluator(node.right)
            if isinstance(node, nodes.And):
                return lambda lookup: left(lookup) and right(lookup)
            return lambda lookup: left(lookup) or right(lookup)
        case nodes.Not():
            return _applied(operator.not_, node.node)
        case nodes.BinExpr():
            return _applied(ENVIRONMENT.binop_table[node.operator], node.left, node.right)
        case nodes.Compare(ops=[only]) if only.op in _COMPARISONS:
            return _applied(getattr(operator, _COMPARISONS[only.op]), node.expr, only.expr)
        case nodes.Call(kwargs=[], dyn_args=None, dyn_kwargs=None):
            return _applied(_call, node.node, *node.args)
    return _compiled(_assigning(node), is_text=False)


def _call(function: Any, *arguments: Any) -> Any:
    """The sandbox goes by marks on a function, and a measure has none to look for."""
    if type(function) is MethodType and not vars(function.__func__):
        return function(*arguments)
    return ENVIRONMENT.call(_NO_VARIABLES, function, *arguments)


def _applied(function: Callable[..., Any], *operands: nodes.Node) -> Evaluator:
    evaluators = list(map(_evaluator, operands))
    if len(evaluators) == 2:
        left, right = evaluators
        return lambda lookup: function(left(lookup), right(lookup))
    return lambda lookup: function(*[each(lookup) for each in evaluators])


def _assigning(expression: nodes.Node) -> nodes.Template:
    return nodes.Template([nodes.Assign(nodes.Name("_value", "store"), expression)])


class Code:
    """An expression, or a template of text. It is parsed when first used."""

    def __init__(self, source: str, *, is_text: bool) -> None:
        self.source, self.is_text = source, is_text

    @cached_property
    def tree(self) -> nodes.Template:
        return ENVIRONMENT.parse(self.source) if self.is_text else _assigning(self._expression())

    def _expression(self) -> nodes.Expr:
        parser = Parser(ENVIRONMENT, self.source, state="variable")
        expression = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail(f"unexpected '{parser.stream.current}'")
        return expression

    @cached_property
    def names(self) -> set[str]:
        """The variables that it reads and does not define."""
        return _free_names(self.tree)

    @cached_property
    def _evaluate(self) -> Evaluator:
        if self.is_text:
            return _compiled(ENVIRONMENT.parse(self.source), is_text=True)
        return _evaluator(self._expression())

    def __call__(self, lookup: Lookup) -> Any:
        value = self._evaluate(lookup)
        # Turning an undefined value into text raises the error that names it.
        return str(value) if isinstance(value, Undefined) else value


@cache
def expression(source: object) -> Code:
    return Code(str(source), is_text=False)


@cache
def template(source: str) -> Code:
    return Code(source, is_text=True)
