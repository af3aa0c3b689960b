"""Jinja. Its own parser reads a template, and the tracer stands in for its runtime.

So a template can call nothing, reach no Python object, and take only so many steps.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from jinja2 import Environment, TemplateSyntaxError
from jinja2 import nodes as parsed

from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import Assignment, Concatenation, Constant, Native, Node, Variable
from ctxaudit.review.tracing import filters, templating
from ctxaudit.review.tracing.scopes import Namespace
from ctxaudit.review.tracing.templating import TemplateText
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import BadTemplate, TracedMap, TracedText, Value
from ctxaudit.trace.rendering import FileLine

_COMPARISONS = {"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<="}
_COMPARISONS |= {"in": "in", "notin": "not in"}
_OVERRIDES = "blocks of the templates that extend this one"


def render(tracer: Tracer, words: TracedText, variables: TracedMap) -> TracedText:
    return _render(tracer, words, Namespace(names=dict(variables.values)))


@cache
def _environment() -> Environment:
    return Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


def _render(tracer: Tracer, words: TracedText, scope: Namespace) -> TracedText:
    source = TemplateText(words)
    tracer.spend(len(source.text) // 200)
    try:
        tree = _environment().parse(source.text)
    except TemplateSyntaxError as error:
        raise BadTemplate(source.at(error.lineno), f"not valid Jinja: {error.message}") from None
    lowering = _JinjaLowering(source)
    parent = tree.find(parsed.Extends)
    if parent is None:
        rendered: TracedText = tracer.evaluate(lowering.body(tree.body), scope)
        return rendered
    for block in tree.find_all(parsed.Block):
        overrides = scope.names.setdefault(_OVERRIDES, {})
        overrides.setdefault(block.name, []).append(lowering.body(block.body))
    setup = [each for each in tree.body if not isinstance(each, parsed.Block | parsed.Output)]
    tracer.evaluate(lowering.body(setup), scope)
    return _include(lowering.lower(parent.template), lowering.at(parent), False, tracer, scope)


def _include(
    name: Node, at: FileLine, optional: bool, tracer: Tracer, scope: Namespace
) -> TracedText:
    return templating.include(tracer, tracer.evaluate(name, scope), at, scope, _render, optional)


def _module(name: Node, at: FileLine, tracer: Tracer, scope: Namespace) -> Value:
    inside = Namespace(scope)
    _include(name, at, False, tracer, inside)
    return inside


def _block(name: str, own: Node, tracer: Tracer, scope: Namespace) -> Value:
    holder = scope.holder(_OVERRIDES)
    versions = [*(holder.names[_OVERRIDES].get(name, []) if holder else []), own]

    def version(index: int, *_: object) -> Value:
        inside = Namespace(scope)
        if index + 1 < len(versions):
            above = _macro("super", FileLine("", 0), [], Native(partial(version, index + 1)))
            tracer.evaluate(above, inside)
        return tracer.evaluate(versions[index], inside)

    return version(0)


def _macro(name: str, at: FileLine, parameters: Sequence[nodes.Parameter], body: Node) -> Node:
    lowered = parameters, [nodes.Leave("return", body)]
    return Assignment(Variable(name), nodes.FunctionDefinition(name, at, 0, lambda: lowered))


def _silently(*statements: Node) -> Node:
    return Native(lambda tracer, scope: tracer.run(statements, scope))


class _JinjaLowering:
    def __init__(self, source: TemplateText) -> None:
        self._source = source

    def at(self, node: parsed.Node) -> FileLine:
        return self._source.at(node.lineno)

    def body(self, body: Sequence[parsed.Node]) -> Node:
        return Concatenation([self._statement(each) for each in body])

    def _statement(self, node: Any) -> Node:
        at, lower = self.at(node), self.lower
        match node:
            case parsed.Output():
                return Concatenation([self._output(each) for each in node.nodes])
            case parsed.If():
                rest = self.body(node.else_)
                for clause in reversed([node, *node.elif_]):
                    rest = nodes.Conditional(lower(clause.test), self.body(clause.body), rest)
                return rest
            case parsed.For():
                test = lower(node.test) if node.test else None
                each = nodes.Comprehension(
                    self.body(node.body), lower(node.target), lower(node.iter), test
                )
                return Native(partial(templating.repeat, each, self.body(node.else_)))
            case parsed.Assign():
                return _silently(Assignment(lower(node.target), lower(node.node)))
            case parsed.AssignBlock():
                return _silently(Assignment(lower(node.target), self.body(node.body)))
            case parsed.With():
                pairs = zip(map(lower, node.targets), map(lower, node.values), strict=True)
                return Concatenation(
                    [_silently(*(Assignment(*p) for p in pairs)), self.body(node.body)]
                )
            case parsed.Macro():
                defaults = [None] * (len(node.args) - len(node.defaults)) + [
                    *map(lower, node.defaults)
                ]
                parameters = list(map(nodes.Parameter, map(lower, node.args), defaults))
                return _silently(_macro(node.name, at, parameters, self.body(node.body)))
            case parsed.CallBlock():
                caller = _macro("caller", at, [], self.body(node.body))
                return Concatenation([_silently(caller), self._output(node.call)])
            case parsed.Include():
                included = partial(_include, lower(node.template), at, node.ignore_missing)
                return Native(lambda tracer, scope: included(tracer, Namespace(scope)))
            case parsed.Import():
                module = Native(partial(_module, lower(node.template), at))
                return _silently(Assignment(Variable(node.target), module))
            case parsed.FromImport():
                module = Native(partial(_module, lower(node.template), at))
                names = (name if isinstance(name, tuple) else (name, name) for name in node.names)
                return _silently(
                    *(Assignment(Variable(b), nodes.Member(module, a)) for a, b in names)
                )
            case parsed.Block():
                return Native(partial(_block, node.name, self.body(node.body)))
            case parsed.ExprStmt():
                return _silently(lower(node.node))
        return self.body(getattr(node, "body", ()))

    def _output(self, node: parsed.Node) -> Node:
        if isinstance(node, parsed.TemplateData):
            return Constant(self._source.words(node.data, node.lineno))
        return nodes.Interpolation(self.lower(node), self.at(node))

    def lower(self, node: Any) -> Node:
        if node is None:
            return nodes.NOTHING
        at, lower = self.at(node), self.lower
        operation: Callable[..., Node] = partial(nodes.Operation, at=at)
        match node:
            case parsed.Name():
                return Variable(node.name)
            case parsed.NSRef():
                return nodes.Member(Variable(node.name), node.attr)
            case parsed.Const():
                is_text = isinstance(node.value, str)
                return Constant(TracedText.of(node.value, at) if is_text else node.value)
            case parsed.Getattr():
                return nodes.Member(lower(node.node), node.attr)
            case parsed.Getitem(arg=parsed.Slice() as bounds):
                return nodes.Sliced(lower(node.node), lower(bounds.start), lower(bounds.stop))
            case parsed.Getitem():
                return nodes.Subscript(lower(node.node), lower(node.arg))
            case parsed.List() | parsed.Tuple():
                return nodes.ListLiteral([lower(item) for item in node.items])
            case parsed.Dict():
                return nodes.MapLiteral(
                    [nodes.KeyValue(lower(p.key), lower(p.value), at) for p in node.items]
                )
            case parsed.CondExpr():
                return nodes.Conditional(lower(node.test), lower(node.expr1), lower(node.expr2))
            case parsed.Concat():
                return Concatenation([self._output(each) for each in node.nodes])
            case parsed.BinExpr():
                return operation(node.operator, lower(node.left), lower(node.right))
            case parsed.Not():
                return operation("not", lower(node.node), nodes.NOTHING)
            case parsed.Neg():
                return operation("-", Constant(0), lower(node.node))
            case parsed.Compare(ops=[first, *_]):
                return operation(_COMPARISONS[first.op], lower(node.expr), lower(first.expr))
            case parsed.Call() | parsed.Filter() | parsed.Test():
                named = [
                    nodes.KeyValue(Constant(TracedText.of(str(k.key), at)), lower(k.value), at)
                    for k in node.kwargs
                ]
                given = [lower(each) for each in node.args]
                call = nodes.Invocation(lower(node.node), given, nodes.MapLiteral(named), at)
                if isinstance(node, parsed.Call):
                    return call
                return Native(
                    partial(filters.apply, node.name, isinstance(node, parsed.Test), call)
                )
        return nodes.Opaque()
