"""A replayed log: what every analysis starts from, and where its result is kept."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from ctxaudit.analysis.survey import Survey
from ctxaudit.replay import Replay
from ctxaudit.trace import Call, by_prompt

T = TypeVar("T")


class NotShown(Exception):
    """The log cannot answer. The text names what it would need, such as "timestamps"."""


def needed(found: T | None, what: str) -> T:
    """What was found. With nothing, the log cannot answer."""
    if not found:
        raise NotShown(what)
    return found


class Log:
    """A replayed trace, and whatever is worked out once for all of it."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.trace, self.catalog = replay, replay.trace, replay.catalog
        self._kept: Callable[..., Any] = cache(lambda make, *keys: make(*keys))

    @cached_property
    def prompts(self) -> dict[str, list[Call]]:
        return by_prompt(self.trace.calls)

    @cached_property
    def survey(self) -> Survey:
        """Of all the calls, reported or not."""
        return Survey(self.trace.calls, self.catalog)

    def survey_of(self, calls: Sequence[Call]) -> Survey:
        return self.survey if len(calls) == len(self.trace.calls) else Survey(calls, self.catalog)

    def shared(self, make: Callable[..., T], *keys: object) -> T:
        """`make(*keys)`, made once for all the prompts and rules that ask for it."""
        made: T = self._kept(make, *keys)
        return made

    @cached_property
    def reported(self) -> dict[str, list[Call]]:
        """By prompt, the calls that rules judge and reports count."""
        is_all = len(self.trace.reported) == len(self.trace.calls)
        return self.prompts if is_all else by_prompt(self.trace.reported)

    def derived(self, derive: Callable[..., T], *keys: object) -> T:
        """`derive(log, *keys)`, computed once."""
        made: T = self._kept(derive, self, *keys)
        return made

    def previous(self, call: Call) -> Call | None:
        return None if call.previous is None else self.trace.calls[call.previous]
