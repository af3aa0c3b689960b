"""Variables, what they can hold besides data, and the means to take a change back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ctxaudit.review.syntax.nodes import FunctionDefinition
from ctxaudit.review.values import TracedMap, Value, weight

MISSING = object()


@dataclass(eq=False)
class Namespace:
    """The variables of a module, a function or a template."""

    parent: "Namespace | None" = None
    names: dict[str, Value] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)  # declared to be an enclosing scope's

    def holder(self, name: str) -> "Namespace | None":
        scope: Namespace | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        return scope


@dataclass(eq=False)
class Blueprint:
    """A class."""

    name: str
    bases: list[Value]
    members: dict[str, Value]
    specimen: TracedMap | None = None  # an object of it, made with unknown arguments

    def ancestry(self) -> list["Blueprint"]:
        known = [base for base in self.bases if isinstance(base, Blueprint)]
        return [self, *(each for base in known[:3] for each in base.ancestry()[:8])]

    def member(self, name: str) -> Value:
        return next((c.members[name] for c in self.ancestry() if name in c.members), MISSING)


class Closure(NamedTuple):
    definition: FunctionDefinition
    scope: Namespace
    owner: Blueprint | None = None  # the class whose method it is
    this: Value = None


class Write(NamedTuple):
    table: dict[str, Any]
    key: str
    value: Value


class Journal:
    """Every assignment, so that a branch can be followed and then undone."""

    def __init__(self) -> None:
        self._overwritten: list[Write] = []

    def __len__(self) -> int:
        return len(self._overwritten)

    def write(self, table: dict[str, Any], key: str, value: Value) -> None:
        self._overwritten.append(Write(table, key, table.get(key, MISSING)))
        table[key] = value

    def undo(self, mark: int) -> list[Write]:
        """Back to when it had that length. Gives what would do it all again."""
        latest: dict[tuple[int, str], Write] = {}
        while len(self._overwritten) > mark:
            table, key, old = self._overwritten.pop()
            latest.setdefault((id(table), key), Write(table, key, table[key]))
            if old is MISSING:
                del table[key]
            else:
                table[key] = old
        return list(reversed(latest.values()))

    def redo(self, writes: list[Write]) -> None:
        for write in writes:
            self.write(*write)


def gain(writes: list[Write]) -> int:
    """How much more would be known of a prompt after them."""
    return sum(weight(value) - weight(table.get(key)) for table, key, value in writes)
