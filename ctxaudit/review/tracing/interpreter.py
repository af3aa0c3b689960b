"""Follows statements and function calls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ctxaudit.review.repository import Repository
from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import Node
from ctxaudit.review.tracing import containers, expressions, targets
from ctxaudit.review.tracing.modules import Modules
from ctxaudit.review.tracing.scopes import Blueprint, Closure, Namespace, gain
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import TracedList, TracedMap, Unknown, Value, weight

MAX_DEPTH = 12  # of calls and includes
_CONSTRUCTORS = "__init__", "constructor", "__post_init__", "model_post_init"


class Interpreter(Tracer):
    """Where it cannot tell which way a branch goes, it looks down both and keeps the one that
    says more of a prompt. A loop over what is not known is followed once.
    """

    modules: Modules

    def __init__(self, repository: Repository, max_steps: int, max_turns: int) -> None:
        super().__init__(repository, max_steps, max_turns)
        self.modules = Modules(repository, self)
        self._returned: list[Value] = []
        self._entered: nodes.FunctionDefinition | None = None  # from outside

    def evaluate(self, node: Node, scope: Namespace) -> Value:
        self.spend()
        return expressions.evaluate(self, node, scope)

    def run(self, body: Sequence[Node], scope: Namespace) -> str | None:
        for statement in body:
            how: str | None = None
            match statement:
                case nodes.Branch():
                    how = self._branch(statement, scope)
                case nodes.Loop():
                    how = self._loop(statement, scope)
                case nodes.Leave(value=value):
                    how = statement.how
                    if how == "return" and not self._is_unused(value):
                        self._returned.append(_as_it_is(self.evaluate(value, scope)))
                case nodes.Shared(names):
                    scope.shared.update(names)
                case _ if not self.relevance.is_idle(statement):
                    self.evaluate(statement, scope)
            if how:
                return how
        return None

    def _is_unused(self, returned: Node) -> bool:
        return self.stack[-1:] == [self._entered] and self.relevance.can_wait(returned)

    def _branch(self, branch: nodes.Branch, scope: Namespace) -> str | None:
        holds = self.holds(branch.test, scope)
        if holds is not None:
            return self.run(branch.then if holds else branch.otherwise, scope)
        mark, outcomes = len(self.journal), []
        for body in branch.then, branch.otherwise:
            how = self.run(body, scope)
            writes = self.journal.undo(mark)
            outcomes.append((how, writes))
        going_on = [each for each in outcomes if each[0] is None]
        going_on = going_on or [each for each in outcomes if each[0] != "raise"] or outcomes
        how, writes = max(going_on, key=lambda o: gain(o[1])) if going_on[1:] else going_on[0]
        self.journal.redo(writes)
        return how

    def _loop(self, loop: nodes.Loop, scope: Namespace) -> str | None:
        if loop.target is None:
            with self.round():
                self.glance(loop.source, scope)
                self.run(loop.body, scope)
            return None
        is_telling = self.relevance.may_hold_text(loop.source)
        source = (self.evaluate if is_telling else self.glance)(loop.source, scope)
        with self.round():
            for item in self.turns(source, nodes.name_of(loop.source)):
                targets.assign(self, loop.target, item, scope)
                if self.run(loop.body, scope) == "return" and not isinstance(item, Unknown):
                    return "return"
        return None

    def turns(self, source: Value, name: str) -> Sequence[Value]:
        if isinstance(source, TracedMap) and source.values and not source.kind:
            source = containers.keys_of(source)
        if isinstance(source, TracedList) and len(source.values) <= self.max_turns:
            return source.values
        item = self.unknown(f"{name}[]", is_outside=True)
        if isinstance(source, Unknown) and source.provenance.filler.changes:
            return [replace(item, provenance=source.provenance._replace(made_in=self.rounds))]
        return [item]

    def call(
        self, closure: Closure, arguments: Sequence[Value], options: Mapping[str, Value]
    ) -> Value:
        definition = closure.definition
        is_tired = self.steps > self.max_steps / 2 and definition.last_line
        if is_tired or self.is_glancing or len(self.stack) >= MAX_DEPTH or definition in self.stack:
            return self.unknown(f"{definition.name}()")
        if "cache" in definition.decorators and self.rounds and not arguments and not options:
            with self.apart():
                return self._enter(closure, arguments, options)
        # A request begins where the program first calls a function that is not its `main`.
        with self.round(not self.rounds and definition.name not in ("main", "")):
            return self._enter(closure, arguments, options)

    def enter_from_outside(self, closure: Closure) -> None:
        """Follows a function with whatever arguments it may be given."""
        self._entered = closure.definition
        with self.round(closure.definition.name != "main"):
            self._enter(closure, None, {})

    def _enter(
        self, closure: Closure, arguments: Sequence[Value] | None, options: Mapping[str, Value]
    ) -> Value:
        scope, outer = Namespace(closure.scope), self._returned
        self.stack.append(closure.definition)
        self._returned = []
        try:
            targets.bind(self, closure, arguments, options, scope)
            self.run(closure.definition.lowered[1], scope)
            best = max(self._returned, key=weight, default=None)
            is_settled = len(self._returned) == 1 or weight(best) > 2
            return best if is_settled else self.unknown(f"{closure.definition.name}()")
        finally:
            self._returned = outer
            self.stack.pop()

    def construct(
        self, kind: Blueprint, arguments: Sequence[Value] | None, options: Mapping[str, Value]
    ) -> TracedMap:
        made = TracedMap(dict(options), self.rounds, is_open=True, kind=kind)
        for name in _CONSTRUCTORS:
            if isinstance(method := kind.member(name), Closure):
                self._enter_constructor(method._replace(this=made), arguments, options)
        return made

    def _enter_constructor(
        self, method: Closure, arguments: Sequence[Value] | None, options: Mapping[str, Value]
    ) -> None:
        if (
            len(self.stack) < MAX_DEPTH
            and not self.is_glancing
            and method.definition not in self.stack
        ):
            self._enter(method, arguments, options)

    def specimen(self, kind: Blueprint) -> TracedMap:
        if kind.specimen is None:
            kind.specimen = TracedMap(is_open=True, kind=kind)  # its constructor may ask for one
            with self.apart():
                kind.specimen = self.construct(kind, None, {})
        return kind.specimen


def _as_it_is(value: Value) -> Value:
    """A copy, since the branch that filled it may be undone."""
    if isinstance(value, TracedList):
        return TracedList(value.values, value.made_in, (value,), value.appends)
    if isinstance(value, TracedMap) and not value.kind:
        return replace(value, values=dict(value.values))
    return value
