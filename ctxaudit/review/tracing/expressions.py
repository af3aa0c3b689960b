"""What each kind of expression comes to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import Node, name_of
from ctxaudit.review.tracing import (
    clocks,
    containers,
    formats,
    library,
    operators,
    strings,
    targets,
)
from ctxaudit.review.tracing.members import member
from ctxaudit.review.tracing.scopes import MISSING, Blueprint, Closure, Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    Postponed,
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Use,
    Value,
    key_of,
)


def evaluate(tracer: Tracer, node: Node, scope: Namespace) -> Value:
    match node:
        case nodes.Constant(value):
            if isinstance(value, TracedText) and scope.parent:
                tracer.local_names.update(n for n in value.braced_names if n[1] in scope.names)
            return value
        case nodes.Variable(name):
            found = tracer.modules.look_up(scope, name)
            return tracer.unknown(name) if found is MISSING else found
        case nodes.Member(owner, name):
            return member(tracer, tracer.evaluate(owner, scope), name, name_of(owner))
        case nodes.Assignment(target, source, declares):
            value = _assigned(tracer, target, source, scope)
            targets.assign(tracer, target, value, scope, declares)
            return Unknown("value") if isinstance(value, Postponed) else value
        case nodes.Invocation():
            return _invocation(tracer, node, scope)
        case nodes.Imported():
            return tracer.modules.resolve(node)
        case nodes.FunctionDefinition():
            tracer.closures.append(Closure(node, scope))
            return tracer.closures[-1]
        case nodes.Operation():
            return operators.operate(tracer, node, scope)
        case nodes.Subscript(owner, key):
            holder = tracer.evaluate(owner, scope)
            return member(tracer, holder, key_of(tracer.evaluate(key, scope)), name_of(owner))
        case nodes.Sliced():
            return containers.sliced(tracer, *(tracer.evaluate(each, scope) for each in node))
        case nodes.Interpolation(source, at, spec):
            value = clocks.formatted(tracer.evaluate(source, scope), [spec])
            return strings.as_words(tracer, value, at)
        case nodes.Concatenation(parts):
            return strings.joined(tracer, [tracer.evaluate(part, scope) for part in parts])
        case nodes.ListLiteral(items):
            return _list(tracer, items, scope)
        case nodes.MapLiteral():
            return _fields(tracer, node, scope)
        case nodes.Conditional(test, then, otherwise):
            holds = tracer.holds(test, scope)
            if holds is not None:
                return tracer.evaluate(then if holds else otherwise, scope)
            return operators.either(tracer, *(tracer.evaluate(n, scope) for n in (then, otherwise)))
        case nodes.Comprehension():
            return _comprehension(tracer, node, Namespace(scope))
        case nodes.ClassDefinition():
            return _class(tracer, node, scope)
        case nodes.Native(meaning):
            return meaning(tracer, scope)
    return Unknown("value")


def _assigned(tracer: Tracer, target: Node, source: Node, scope: Namespace) -> Value:
    if isinstance(source, nodes.Imported) and isinstance(target, nodes.Variable):
        return source  # followed when it is first used
    is_simple = isinstance(target, nodes.Variable | nodes.Member) and not tracer.is_glancing
    if is_simple and tracer.relevance.can_wait(source):
        return tracer.postpone(source, scope, target.name)
    return tracer.evaluate(source, scope)


def _list(tracer: Tracer, items: Sequence[Node], scope: Namespace) -> TracedList:
    lists = (
        tracer.evaluate(item.value, scope)
        if isinstance(item, nodes.Spread)
        else TracedList((tracer.evaluate(item, scope),))
        for item in items
    )
    return containers.chained(tracer, *lists)


def _fields(tracer: Tracer, node: nodes.MapLiteral, scope: Namespace) -> TracedMap:
    made = TracedMap(made_in=tracer.rounds)
    for key, source, at in (pair for pair in node.pairs if isinstance(pair, nodes.KeyValue)):
        value = tracer.evaluate(source, scope)
        if key is not None:
            name = key_of(tracer.evaluate(key, scope))
            made.values[name], made.lines[name] = value, at
        elif isinstance(value, TracedMap):
            made.values |= value.values
            made.lines |= value.lines
            made.is_open |= value.is_open
        elif value:
            made.is_open = True
    return made


def _comprehension(tracer: Tracer, node: nodes.Comprehension, scope: Namespace) -> Value:
    source = tracer.evaluate(node.source, scope)

    def items() -> Iterator[Value]:
        for item in tracer.turns(source, name_of(node.source)):
            targets.assign(tracer, node.target, item, scope)
            is_kept = tracer.holds(node.test, scope) if node.test else True
            if is_kept is None and isinstance(source, TracedList):
                yield tracer.unknown(name_of(node.source))  # which of them are kept is not known
                return
            if is_kept is not False:
                yield tracer.evaluate(node.item, scope)

    whole = (source,) if isinstance(source, TracedList) and not node.test else ()
    made = TracedList(tuple(items()), tracer.rounds, whole)
    if isinstance(source, Unknown) and not any(isinstance(v, TracedText) for v in made.values):
        return replace(source, arguments=(), options={}) if not node.test else Unknown("value")
    return made


def _class(tracer: Tracer, node: nodes.ClassDefinition, scope: Namespace) -> Blueprint:
    inside, first = Namespace(scope), len(tracer.closures)
    kind = Blueprint(node.name, [tracer.evaluate(base, scope) for base in node.bases], {})
    tracer.run(node.body, inside)
    for name, value in inside.names.items():
        is_method = isinstance(value, Closure) and value.scope is inside
        kind.members[name] = Closure(value.definition, scope, kind) if is_method else value
    tracer.closures[first:] = [
        Closure(each.definition, scope, kind) if each.scope is inside else each
        for each in tracer.closures[first:]
    ]
    return kind


def _invocation(tracer: Tracer, node: nodes.Invocation, scope: Namespace) -> Value:
    is_method = isinstance(node.callee, nodes.Member)
    subject = tracer.evaluate(node.callee.owner if is_method else node.callee, scope)
    arguments = _list(tracer, node.arguments, scope).values
    options = _fields(tracer, node.options, scope)
    if is_method:
        name, called = node.callee.name, name_of(node.callee.owner)
        use = Use(name, called, arguments, options, node.at)
        if isinstance(subject, TracedText) and name in ("format", "format_map"):
            return formats.braces(tracer, subject, use.variables, arguments)
        if isinstance(subject, TracedText):
            return strings.method(tracer, subject, use)
        if (found := containers.method(tracer, subject, use)) is not MISSING:
            return found
        subject = member(tracer, subject, name, called)
    return _apply(tracer, subject, Use("", "", arguments, options, node.at))


def _apply(tracer: Tracer, callee: Value, use: Use) -> Value:
    named = use.options.values | ({"**": None} if use.options.is_open else {})
    if isinstance(callee, TracedMap) and callee.kind:
        is_super = not callee.is_open
        if is_super and not isinstance(callee.kind.member("constructor"), Closure):
            return callee
        callee = member(tracer, callee, "constructor" if is_super else "__call__")
    match callee:
        case Closure():
            return tracer.call(callee, use.arguments, named)
        case Blueprint():
            return tracer.construct(callee, use.arguments, named)
        case Unknown():
            return library.call(tracer, callee, use)
    return Unknown("value")
