"""A replayed log: what every analysis starts from, and where its result is kept."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from ctxaudit.replay import Replay
from ctxaudit.trace import Call, by_prompt

T = TypeVar("T")


class NotShown(Exception):
    """The log cannot answer. The text names what it would need, such as "timestamps"."""


class Log:
    """A replayed trace, and whatever is worked out once for all of it."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.trace, self.catalog = replay, replay.trace, replay.catalog
        self._derived: dict[Callable[[Log], Any], Any] = {}

    @cached_property
    def prompts(self) -> dict[str, list[Call]]:
        return by_prompt(self.trace.calls)

    def derived(self, derive: Callable[["Log"], T]) -> T:
        """`derive(self)`, computed once: the place for memos that prompts share."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        value: T = self._derived[derive]
        return value

    def previous(self, call: Call) -> Call | None:
        return None if call.previous is None else self.trace.calls[call.previous]
