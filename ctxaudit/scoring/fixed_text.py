"""What every call of a prompt says, in the form that a report keeps for a later comparison."""

from collections.abc import Iterator
from dataclasses import dataclass

SYSTEM, MESSAGES, TOOL = "system prompt", "messages", "tool"


@dataclass(frozen=True)
class FixedSentence:
    """`mark` is a hash of it. `filled` is the mean tokens of varying text just ahead of it."""

    mark: str
    tokens: int
    text: str | None = None
    filled: int = 0


@dataclass(frozen=True)
class FixedPart:
    """The system prompt, the opening messages, or one tool. Varying text ends it, if `filled`.

    `usd_per_token` is what a call pays for text in this place, given how often it is cached.
    """

    kind: str
    name: str
    sentences: tuple[FixedSentence, ...]
    filled: int
    usd_per_token: float | None


@dataclass(frozen=True)
class FixedText:
    """A prompt's fixed text and tools. `sometimes` has the marks of what only some calls say.

    `hidden` are the kinds of part that the log does not show. `tenant` is a hash, set where the
    log says that all the calls are one tenant's. A template under review is not `sampled`.
    """

    parts: tuple[FixedPart, ...]
    sometimes: str
    hidden: tuple[str, ...]
    tenant: str | None
    sampled: bool

    @property
    def is_unseen(self) -> bool:
        return self.sampled and SYSTEM in self.hidden and not any(self.sentences())

    def sentences(self) -> Iterator[FixedSentence]:
        return (sentence for part in self.parts for sentence in part.sentences)

    def marks(self) -> set[str]:
        """Of all that it is known to say, always or sometimes."""
        return {*self.sometimes.split(), *(sentence.mark for sentence in self.sentences())}
