"""What every call of a prompt says, in the form that a report keeps for a later comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

SYSTEM, MESSAGES, TOOL = "system prompt", "messages", "tool"
FIXED_SHARE = 0.95  # of the calls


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

    def thinned(self, shares: Mapping[str, float]) -> "FixedPart":
        kept, filled = [], 0.0
        for sentence in self.sentences:
            filled += sentence.filled
            if shares[sentence.mark] >= FIXED_SHARE:
                kept.append(replace(sentence, filled=round(filled)))
                filled = 0
            else:
                filled += sentence.tokens * shares[sentence.mark]
        return replace(self, sentences=tuple(kept), filled=self.filled + round(filled))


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

    def thinned(self, shares: Mapping[str, float]) -> "FixedText":
        """For more calls than it was learned from, given the share of them that has each mark."""
        parts = (part.thinned(shares) for part in self.parts)
        kept = replace(self, parts=tuple(p for p in parts if p.sentences or p.kind != TOOL))
        rare = shares.keys() - {sentence.mark for sentence in kept.sentences()}
        return replace(kept, sometimes=" ".join(sorted({*self.sometimes.split(), *rare})))

    def marks(self) -> set[str]:
        """Of all that it is known to say, always or sometimes."""
        return {*self.sometimes.split(), *(sentence.mark for sentence in self.sentences())}
