"""Whose calls they are, and what a coding agent does with them."""

from functools import cached_property

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.session_starts import StartFacts, session_starts, start_facts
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

    @cached_property
    def subagent(self) -> bool:
        """Whether all of the calls are those of sub-agents."""
        return all(call.subagent for call in self._calls)

    def uncompacted(self, tokens: int) -> Hits:
        """Calls of over that size, by an agent that compacts its own history."""
        sizes = ((call, call.input_tokens) for call in self._calls if self.manages_window)
        return self._hits(Hit(call, size) for call, size in sizes if size > tokens)

    def large_starts(self, tokens: int, jump: int) -> Hits[StartFacts]:
        """The first calls of a project's sessions, where what the agent sends before any work is
        over that size, or rose by `jump` tokens on some day.
        """
        hits = []
        for starts in session_starts(self._calls, self._log.catalog) if self.agent else ():
            if (facts := start_facts(starts, jump)) and (facts.start > tokens or facts.day):
                least = facts.before + jump if facts.before else tokens
                hits += [
                    Hit(call, size, (Place(call, note=f"starts with {size:,} tokens"),), facts)
                    for call, size in reversed(starts)
                    if size >= least
                ]
        return self._hits(hits)
