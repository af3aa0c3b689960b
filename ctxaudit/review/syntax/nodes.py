"""The syntax that Python, TypeScript and templates are all brought down to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from ctxaudit.trace.rendering import FileLine

Node: TypeAlias = Any  # one of the classes below


class Constant(NamedTuple):
    value: Any


class Variable(NamedTuple):
    name: str


class Member(NamedTuple):
    owner: Node
    name: str


class Subscript(NamedTuple):
    owner: Node
    key: Node


class Sliced(NamedTuple):
    owner: Node
    start: Node
    end: Node


class Interpolation(NamedTuple):
    """A value as text, at the line that puts it there."""

    value: Node
    at: FileLine
    format: str = ""


class Concatenation(NamedTuple):
    parts: Sequence[Node]


class Spread(NamedTuple):
    value: Node


class ListLiteral(NamedTuple):
    """As a target, it takes a list apart."""

    items: Sequence[Node]


class KeyValue(NamedTuple):
    key: Node  # None spreads the value
    value: Node
    at: FileLine


class MapLiteral(NamedTuple):
    """As a target, it takes an object apart."""

    pairs: Sequence[KeyValue]


class Invocation(NamedTuple):
    callee: Node
    arguments: Sequence[Node]
    options: MapLiteral
    at: FileLine
    last_line: int = 0


class Operation(NamedTuple):
    operator: str  # as Python spells it
    left: Node
    right: Node
    at: FileLine


class Conditional(NamedTuple):
    test: Node
    then: Node
    otherwise: Node


class Comprehension(NamedTuple):
    item: Node
    target: Node
    source: Node
    test: Node = None


class Native(NamedTuple):
    """A construct of one template language, which brings its own meaning."""

    evaluate: Callable[[Any, Any], Any]  # of the tracer and the scope


class Opaque(NamedTuple):
    """Syntax that says nothing of a prompt."""

    name: str = "value"


class Parameter(NamedTuple):
    target: Node
    default: Node = None
    gathers: str = ""  # "*" or "**"
    is_field: bool = False  # TypeScript's `constructor(private name)`
    declared: str = ""  # its type, as written


@dataclass(eq=False)
class FunctionDefinition:
    name: str
    at: FileLine
    last_line: int
    lower: Callable[[], tuple[Sequence[Parameter], Sequence[Node]]]  # most are never needed
    decorators: str = ""

    def spans(self, line: int) -> bool:
        return self.at.line <= line <= self.last_line

    @cached_property
    def lowered(self) -> tuple[Sequence[Parameter], Sequence[Node]]:
        """Its parameters and its body."""
        return self.lower()


class ClassDefinition(NamedTuple):
    name: str
    bases: Sequence[Node]
    body: Sequence[Node]


class Imported(NamedTuple):
    module: str
    name: str | None  # None for the module itself
    file: str  # that imports it


class Assignment(NamedTuple):
    """It is an expression too."""

    target: Node
    value: Node
    declares: bool = True  # false where it sets a variable of an enclosing scope


class Shared(NamedTuple):
    """Python's `global` and `nonlocal`."""

    names: Sequence[str]


class Branch(NamedTuple):
    test: Node
    then: Sequence[Node]
    otherwise: Sequence[Node] = ()


class Loop(NamedTuple):
    target: Node  # None for a `while`
    source: Node
    body: Sequence[Node]


class Leave(NamedTuple):
    how: str  # return, raise or break
    value: Node = None


NO_OPTIONS = MapLiteral(())
NOTHING = Constant(None)


def name_of(node: Node) -> str:
    """What the code calls a value, such as `self.history`."""
    match node:
        case Variable(name):
            return name
        case Member(owner, name):
            return f"{name_of(owner)}.{name}"
        case Subscript(owner) | Sliced(owner) | Invocation(owner):
            return name_of(owner)
    return "value"
