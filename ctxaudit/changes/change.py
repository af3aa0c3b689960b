"""A change is a function from calls to calls, with its risk and the words for making it."""

import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ctxaudit.analysis.terms import terms_of
from ctxaudit.catalog import profile_of
from ctxaudit.changes.editor import Editor
from ctxaudit.config.documents import load_document
from ctxaudit.language import template
from ctxaudit.trace import Call


@dataclass(frozen=True)
class Change:
    """An entry of changes.yaml, which explains the fields."""

    name: str
    function: str
    words: str
    risk: str = ""
    writable: bool = True
    free: bool = False
    may_need: str | None = None

    @cached_property
    def apply(self) -> Callable[..., list[Call]]:
        apply: Callable[..., list[Call]] = pkgutil.resolve_name(f"{__package__}.{self.function}")
        return apply

    @cached_property
    def params(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.apply).parameters.items())[2:])

    @property
    def loses(self) -> str | None:
        """The risk that it has whatever its calls and arguments."""
        return None if "{" in self.risk else self.risk or None


_DECLARED = load_document(Path(__file__).with_name("changes.yaml")).data
CHANGES = {name: Change(name, **declared) for name, declared in _DECLARED.items()}


@dataclass(frozen=True)
class Remedy:
    """A change with its arguments."""

    change: Change
    params: Mapping[str, Any] = field(default_factory=dict)

    def on(self, calls: Sequence[Call], editor: Editor) -> "AppliedRemedy":
        return AppliedRemedy(self, calls, editor)

    def apply(self, calls: Sequence[Call], editor: Editor) -> list[Call]:
        return self.change.apply(calls, editor, **self.params)

    def risk(self, calls: Sequence[Call], editor: Editor) -> str | None:
        return self.on(calls, editor).risk


class AppliedRemedy:
    """A remedy in one prompt's calls. It is made once, and only if something asks what it did."""

    def __init__(self, remedy: Remedy, calls: Sequence[Call], editor: Editor) -> None:
        self._remedy, self._given, self._editor = remedy, calls, editor

    @cached_property
    def _made(self) -> tuple[list[Call], dict[str, list[Any]]]:
        notes = self._editor.notes = defaultdict(dict)
        calls = self._remedy.apply(self._given, self._editor)
        return calls, defaultdict(list, {name: list(values) for name, values in notes.items()})

    @property
    def calls(self) -> list[Call]:
        return self._made[0]

    @property
    def edits(self) -> bool:
        return self.calls != list(self._given)

    @cached_property
    def risk(self) -> str | None:
        """What it could cost in quality. None where it is safe."""
        return self._worded(self._remedy.change.risk, self._given[0]) or None

    def words(self, call: Call) -> str:
        """How to make it, in the terms of that call's API, or of the agent that sent the call."""
        change = self._remedy.change
        return self._worded(profile_of(call).changes.get(change.name, change.words), call)

    def _worded(self, source: str, call: Call) -> str:
        params, given = self._remedy.change.params, self._remedy.params

        def lookup(name: str) -> Any:
            if name in params:
                return given.get(name, params[name].default)
            if name == "api":
                return terms_of(call, self._editor.catalog)
            if name == "did":
                return self._made[1]
            return self._worded(CHANGES[name.replace("_", "-")].words, call)

        return " ".join(template(source)(lookup).split()) if "{" in source else source
