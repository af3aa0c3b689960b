"""What an expression is found to be, without running it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ctxaudit.review.slots import Filler, Fragment, PromptSlot, Provenance, Rounds, Verbatim, judge
from ctxaudit.trace.rendering import FileLine

_BRACED = re.compile(r"(?<!\{)\{(\w+)[\w.]*\}")
MAX_CHARACTERS = 8_000_000
MAX_FRAGMENTS = 200_000
ANY_KEY = "\0"  # where a value goes whose key is not known

# As a variable's name, these say nothing of what it holds.
_VAGUE = "text", "message", "results", "input"

# Besides the classes below: None, bools, numbers, and tracing's functions, classes and modules.
Value: TypeAlias = Any


class TooMuch(Exception):
    """A limit on time or size was reached."""


class BadTemplate(Exception):
    def __init__(self, at: FileLine, reason: str) -> None:
        self.at, self.reason = at, reason


class TracedText:
    """A string, as fragments that each know their line."""

    __slots__ = ("fragments", "size")

    def __init__(self, fragments: Iterable[Fragment] = ()) -> None:
        self.fragments = tuple(each for each in fragments if each.text != "")
        self.size = sum(len(each.text or "") for each in self.fragments)
        if self.size > MAX_CHARACTERS or len(self.fragments) > MAX_FRAGMENTS:
            raise TooMuch

    @classmethod
    def of(cls, text: str, at: FileLine) -> "TracedText":
        """A text whose lines follow each other in a file, from that one on."""
        *lines, last = text.split("\n")
        ended = [*(f"{line}\n" for line in lines), last]
        return cls(Verbatim(line, FileLine(at.file, at.line + n)) for n, line in enumerate(ended))

    @property
    def slots(self) -> list[PromptSlot]:
        return [each for each in self.fragments if isinstance(each, PromptSlot)]

    @property
    def braced_names(self) -> list[tuple[FileLine, str]]:
        """The variables of what reads like `{name}` or `{name.part}`, each with its line."""
        written = (each for each in self.fragments if each.text and "{" in each.text)
        return [(each.at, name) for each in written for name in _BRACED.findall(each.text or "")]

    @property
    def known(self) -> str | None:
        """The string, if all of it is known."""
        if any(each.text is None for each in self.fragments):
            return None
        return "".join(each.text or "" for each in self.fragments)

    @property
    def outline(self) -> str:
        """The string, with `ANY_KEY` for each part that is not known."""
        return "".join(ANY_KEY if each.text is None else each.text for each in self.fragments)


@dataclass(eq=False)
class TracedList:
    """A list. An `Unknown` in it may stand for any number of items."""

    values: tuple[Value, ...] = ()
    made_in: Rounds = ()
    includes: tuple["TracedList", ...] = ()  # the lists that were copied into it whole
    appends: list[tuple[Value, str, FileLine | None]] = field(
        default_factory=list
    )  # item, list's name
    is_cut: bool = False


@dataclass(eq=False)
class TracedMap:
    """A dictionary, or an object."""

    values: dict[str, Value] = field(default_factory=dict)
    made_in: Rounds = ()
    is_open: bool = False  # it may have other keys
    kind: Value = None  # an object's class
    lines: dict[str, FileLine] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Unknown:
    """A value that only running would give. It remembers how it was reached."""

    path: str  # such as "openai.OpenAI().chat.completions"
    provenance: Provenance = field(default_factory=Provenance)
    label: str = ""  # the variable that holds it
    owner: "Unknown | None" = None  # what it is an attribute or a result of
    arguments: Sequence[Value] = ()
    options: Mapping[str, Value] = field(default_factory=dict)
    at: FileLine | None = None  # of the call that gave it, until a variable holds it

    @property
    def name(self) -> str:
        return self.label or self.path

    @property
    def last(self) -> str:
        """The last name in its path: `create` in `client.messages.create()`."""
        return self.path.removesuffix("()").rpartition(".")[2]

    def lineage(self) -> list["Unknown"]:
        """Itself, then each value that it was reached through."""
        found = [self]
        while found[-1].owner and len(found) < 20:
            found.append(found[-1].owner)
        return found


@dataclass(eq=False)
class Postponed:
    """The result of a call that is not followed unless something comes to use it."""

    follow: Callable[[], Value]


class Use(NamedTuple):
    """A call of a function or a method."""

    name: str  # of the method
    subject: str  # what the code calls the object
    arguments: Sequence[Value]
    options: TracedMap
    at: FileLine

    def given(self, position: int, *names: str) -> Value:
        named = (self.options.values[name] for name in names if name in self.options.values)
        return next(named, self.arguments[position] if position < len(self.arguments) else None)

    @property
    def variables(self) -> TracedMap:
        """As a template is given them: by keyword, or in one dictionary."""
        first = self.given(0)
        if isinstance(first, TracedMap):
            return replace(first, values=first.values | self.options.values)
        return self.options


def known(value: Value) -> str | None:
    return value.known if isinstance(value, TracedText) else None


def named(value: Value, name: str) -> Value:
    """What nothing else is known of is judged by the variable that holds it."""
    if not isinstance(value, Unknown):
        return value
    provenance = value.provenance
    if provenance.by_name and provenance.filler is Filler.STEADY and name not in _VAGUE:
        provenance = provenance._replace(filler=judge(name))
    return Unknown(value.path, provenance, name, value.owner, value.arguments, value.options)


def key_of(value: Value) -> str:
    text = str(value) if isinstance(value, int) else known(value)
    return ANY_KEY if text is None else text


def truth(value: Value) -> bool | None:
    """None where it cannot be told."""
    match value:
        case Unknown():
            return None
        case TracedText():
            return True if value.size else None if value.fragments else False
        case TracedList():  # an empty one may have been filled by an earlier call
            return any(not isinstance(item, Unknown) for item in value.values) or None
        case TracedMap():
            return bool(value.values or value.kind) or None
    return bool(value)


def weight(value: Value, depth: int = 4) -> int:
    """How much it tells of a prompt: of two branches, the weightier one is followed."""
    match value:
        case TracedText():
            return 2 + value.size + 200 * any(s.provenance.filler.changes for s in value.slots)
        case TracedList() | TracedMap() | tuple() if depth:
            inside: Any = value if isinstance(value, tuple) else value.values
            first = islice(inside.values() if isinstance(inside, dict) else inside, 12)
            return 3 + sum([weight(each, depth - 1) for each in first])
        case Unknown():
            given = (*value.arguments, *value.options.values()) if depth else ()
            return 1 + weight(given, depth) - 3 * bool(depth) + value.provenance.filler.changes
        case Postponed():
            return 100
    return 0 if value is None else 2


def plain(value: Value) -> Any:
    """As JSON holds it. What is not known is null."""
    left = MAX_CHARACTERS

    def convert(value: Value) -> Any:
        nonlocal left
        left -= 40 + (value.size if isinstance(value, TracedText) else 0)
        if left < 0:
            raise TooMuch
        match value:
            case TracedText():
                return value.outline.replace(ANY_KEY, "")
            case TracedList():
                return [convert(item) for item in value.values]
            case TracedMap():
                return {key: convert(each) for key, each in value.values.items()}
        return value if isinstance(value, int | float) else None

    return convert(value)
