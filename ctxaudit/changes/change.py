"""A change is a function from calls to calls, with its risk and the words for making it."""

import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ctxaudit.analysis.terms import terms_of
from ctxaudit.catalog import Catalog, profile_of
from ctxaudit.changes.editor import Editor, Notes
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
    only: frozenset[int] | None = None  # the numbers of the calls that it is for; None for all

    def apply(self, calls: Sequence[Call], editor: Editor) -> list[Call]:
        return self.change.apply(calls, editor, **self.params)

    def make(self, calls: Sequence[Call], editor: Editor) -> "tuple[list[Call], Account]":
        notes = editor.notes = defaultdict(dict)
        return self.apply(calls, editor), Account(self, calls[0], editor.catalog, lambda: notes)

    def account(self, calls: Sequence[Call], editor: Editor) -> "Account":
        """It makes the remedy only if its words or its risk ask what it did."""
        notes = cache(lambda: self.make(calls, editor)[1].notes())
        return Account(self, calls[0], editor.catalog, notes)

    def risk(self, calls: Sequence[Call], editor: Editor) -> str | None:
        return self.account(calls, editor).risk


class Account(NamedTuple):
    """What a remedy did to one prompt's calls, in words."""

    remedy: Remedy
    call: Call  # whose API, or whose agent, gives the terms
    catalog: Catalog
    notes: Callable[[], Notes]

    @property
    def risk(self) -> str | None:
        """What it could cost in quality. None where it is safe."""
        return self._worded(self.remedy.change.risk) or None

    @property
    def words(self) -> str:
        change = self.remedy.change
        return self._worded(profile_of(self.call).changes.get(change.name, change.words))

    def _worded(self, source: str) -> str:
        return " ".join(template(source)(self._look_up).split()) if "{" in source else source

    def _look_up(self, name: str) -> Any:
        if parameter := self.remedy.change.params.get(name):
            return self.remedy.params.get(name, parameter.default)
        if name == "api":
            return terms_of(self.call, self.catalog)
        if name in ("subagent", "window"):
            return self.call.subagent if name == "subagent" else self.catalog.window(self.call)
        if name == "did":
            return defaultdict(list, {key: list(values) for key, values in self.notes().items()})
        return self._worded(CHANGES[name.replace("_", "-")].words)
