"""A prompt as the files have it, before it is rendered into calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ctxaudit.review.slots import Fragment, PromptSlot, Verbatim
from ctxaudit.review.values import TracedText
from ctxaudit.trace.rendering import FileLine, Sign

DraftKind = Literal["template", "code", "instructions"]


class DraftMessage(NamedTuple):
    role: str  # system, user or assistant
    words: TracedText
    is_marked: bool = False  # for the cache


@dataclass(eq=False)
class Draft:
    """`None` is what the files do not show. One with no messages only carries its signs."""

    id: str  # the same from one commit to the next
    at: FileLine
    kind: DraftKind
    messages: list[DraftMessage] = field(default_factory=list)
    model: str | None = None
    api: str | None = None
    tools: list[Any] | None = None
    limit: int | None = None
    shows_options: bool = False  # so that no limit, or no marker, means that there is none
    signs: list[Sign] = field(default_factory=list)
    files: set[str] = field(default_factory=set)  # that it includes
    left_out: list[str] = field(default_factory=list)  # what is sent too, and cannot be counted

    @property
    def fragments(self) -> Iterator[Fragment]:
        return (each for message in self.messages for each in message.words.fragments)

    @property
    def sources(self) -> set[str]:
        """The files that have a line of it."""
        signs = (origin for sign in self.signs for origin in sign.origins)
        return {at.file for at in (self.at, *signs, *(each.at for each in self.fragments))}

    @property
    def slots(self) -> list[PromptSlot]:
        return [each for each in self.fragments if isinstance(each, PromptSlot)]

    @property
    def fixed_length(self) -> int:
        return sum(len(each.text) for each in self.fragments if isinstance(each, Verbatim))
