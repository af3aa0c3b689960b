"""The state of a tracing, and what its parts may ask of each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Protocol

from ctxaudit.review.repository import Repository
from ctxaudit.review.slots import Provenance, Rounds, judge
from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import Node
from ctxaudit.review.tracing.relevance import Relevance
from ctxaudit.review.tracing.scopes import Blueprint, Closure, Journal, Namespace
from ctxaudit.review.values import (
    BadTemplate,
    Postponed,
    TooMuch,
    TracedMap,
    Unknown,
    Value,
    named,
    truth,
)
from ctxaudit.trace.rendering import FileLine


class Importer(Protocol):
    def look_up(self, scope: Namespace, name: str) -> Value: ...
    def export(self, module: Namespace, name: str) -> Value: ...
    def resolve(self, imported: nodes.Imported) -> Value: ...


class Tracer(ABC):
    modules: Importer

    def __init__(self, repository: Repository, max_steps: int, max_turns: int) -> None:
        self.repository, self.max_steps, self.max_turns = repository, max_steps, max_turns
        self.steps = 0
        self.journal, self.relevance = Journal(), Relevance()
        self.is_glancing = False  # at a condition, for which no function is followed
        self.rounds: Rounds = ()
        self.stack: list[nodes.FunctionDefinition] = []
        self.used: set[str] = set()  # files that were included or read
        self.closures: list[Closure] = []  # every function, as it is defined
        self.comparisons: list[tuple[str, float, FileLine]] = []  # of what with which number
        self.local_names: set[tuple[FileLine, str]] = set()  # that a plain string has in braces
        # Told of each call into code that is not in the repository
        self.on_call: Callable[[Unknown, TracedMap, FileLine], Value] = lambda *_: None
        self._numbers = count(1)

    @abstractmethod
    def evaluate(self, node: Node, scope: Namespace) -> Value: ...

    @abstractmethod
    def run(self, body: Sequence[Node], scope: Namespace) -> str | None:
        """Gives how the statements were left, if not at their end."""

    @abstractmethod
    def turns(self, source: Value, name: str) -> Sequence[Value]:
        """What a loop over it goes through."""

    @abstractmethod
    def call(
        self, closure: Closure, arguments: Sequence[Value], options: Mapping[str, Value]
    ) -> Value: ...

    @abstractmethod
    def construct(
        self, kind: Blueprint, arguments: Sequence[Value], options: Mapping[str, Value]
    ) -> TracedMap: ...

    @abstractmethod
    def specimen(self, kind: Blueprint) -> TracedMap:
        """An object of that class, made once with whatever arguments."""

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self.max_steps:
            raise TooMuch

    def unknown(self, name: str, *, is_outside: bool = False, is_argument: bool = False) -> Unknown:
        return Unknown(name, Provenance(judge(name), True, self.rounds, is_outside, is_argument))

    @contextmanager
    def round(self, wanted: bool = True) -> Iterator[None]:
        before = self.rounds
        self.rounds += (next(self._numbers),) * wanted
        try:
            yield
        finally:
            self.rounds = before

    @contextmanager
    def apart(
        self, rounds: Rounds = (), stack: Sequence[nodes.FunctionDefinition] = ()
    ) -> Iterator[None]:
        """For what is not part of the work under way. With no rounds, it happens once."""
        before = self.rounds, self.journal, self.stack, self.is_glancing
        self.rounds, self.journal, self.stack = rounds, Journal(), list(stack)
        self.is_glancing = False
        try:
            yield
        finally:
            self.rounds, self.journal, self.stack, self.is_glancing = before

    @contextmanager
    def as_far_as_it_goes(self, at: FileLine) -> Iterator[None]:
        """Code is followed until a limit is reached, or its syntax makes no sense."""
        try:
            yield
        except (TooMuch, RecursionError):
            pass
        except BadTemplate as error:
            self.repository.skip(error.at.file or at.file, error.at.line, error.reason)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
            self.repository.skip(at.file, at.line, "the code here could not be followed")

    def postpone(self, call: nodes.Invocation, scope: Namespace, name: str) -> Postponed:
        as_it_is = Namespace(scope.parent or scope, dict(scope.names) if scope.parent else {})
        if not scope.parent:  # a module's other variables seldom change, and are many
            as_it_is.names[name] = scope.names.get(name, Unknown(name))
        rounds, stack = self.rounds, tuple(self.stack)

        @cache
        def follow() -> Value:
            with self.apart(rounds, stack):
                return named(self.evaluate(call, as_it_is), name)

        return Postponed(follow)

    def settled(self, value: Value, name: str) -> Value:
        """What a variable holds, now that it is used."""
        if isinstance(value, nodes.Imported):
            return self.modules.resolve(value)
        if isinstance(value, Postponed):
            return self.unknown(name) if self.is_glancing else value.follow()
        return value

    def holds(self, test: Node, scope: Namespace) -> bool | None:
        return truth(self.glance(test, scope))

    def glance(self, node: Node, scope: Namespace) -> Value:
        """In code, without following any function. A template is small, and is followed whole."""
        before, self.is_glancing = self.is_glancing, bool(self.relevance.lines)
        try:
            return self.evaluate(node, scope)
        finally:
            self.is_glancing = before
