"""A change is a function from calls to calls, and what a user should know before making it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Call


@dataclass(frozen=True)
class Change:
    """`apply(calls, editor, **params)` is given one prompt's calls, in order.

    It returns them in order, each with its `number`, and the very same object for a call that
    it leaves alone. Calls that it adds (a summary's, say) have the number -1. Its docstring's
    first line is what users read.
    """

    name: str
    apply: Callable[..., list[Call]]
    loses: str | None = None  # what it throws away or puts at risk; None for a safe change
    writable: bool = True  # whether `fix` can write it into the requests
    free: bool = False  # it leaves the bill as it is, so there is no saving to replay
    may_need: str | None = None  # a lossy change, of the same parameters, that clears its way
    # For a change that is safe on some calls, or with some arguments. It is called as `apply` is.
    risks: Callable[..., str | None] | None = None

    @property
    def params(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.apply).parameters.items())[2:])


@dataclass(frozen=True)
class Remedy:
    change: Change
    params: Mapping[str, Any] = field(default_factory=dict)

    def apply(self, calls: Sequence[Call], editor: Editor) -> list[Call]:
        return self.change.apply(calls, editor, **self.params)

    def risk(self, calls: Sequence[Call], editor: Editor) -> str | None:
        """What making it on one prompt's calls could cost in quality. None where it is safe."""
        change = self.change
        return change.risks(calls, editor, **self.params) if change.risks else change.loses
