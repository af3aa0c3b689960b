"""Whose calls they are."""

from functools import cached_property

from ctxaudit.catalog import profile_of
from ctxaudit.measures.group import MeasureGroup


class OwnerMeasures(MeasureGroup):
    """What the owner of the log runs: an application of their own, or a coding agent."""

    @cached_property
    def agent(self) -> str | None:
        """The coding agent's name, or none for the owner's own application."""
        return profile_of(self._calls[0]).agent

    @cached_property
    def manages_window(self) -> bool:
        """Whether the agent compacts its own history."""
        return profile_of(self._calls[0]).manages_window

    @cached_property
    def takes_turns(self) -> bool:
        """Whether a user's message is a person's turn, and never a shell's output."""
        return profile_of(self._calls[0]).takes_turns
