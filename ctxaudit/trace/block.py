"""The pieces that a prompt is made of."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ctxaudit.trace.frozen import Frozen
from ctxaudit.trace.observations import observation_label
from ctxaudit.trace.text import Stored

FIVE_MINUTES = 300
HALF_HOUR = 1800
ONE_HOUR = 3600
TWELVE_HOURS = 12 * 3600


class Kind(StrEnum):
    TOOL = "tool"  # text: JSON of {name, description, parameters, strict?}
    BUILTIN_TOOL = "builtin tool"  # text: its JSON as sent; the provider supplies the definition
    TEXT = "text"
    DOCUMENT = "document"  # a document or search result that the API itself delimits
    TOOL_CALL = "tool call"  # text: the arguments as sent
    TOOL_RESULT = "tool result"
    TOOL_REFERENCE = "tool reference"  # loads the deferred tool that it names
    THINKING = "thinking"
    MEDIA = "media"  # text: empty
    OTHER = "other"  # text: its JSON as sent; name: its type


@dataclass(frozen=True, slots=True)
class Media:
    """What is known of an image, a file or a recording. Its data is never kept."""

    type: str  # image, pdf, audio, video or file
    digest: int
    width: int | None = None
    height: int | None = None
    detail: str | None = None


class Part(Frozen, frozen=True):
    """A piece of a request as its wire format gives it, before it is counted."""

    kind: Kind
    role: str  # system, user, assistant or tool; empty for a tool definition
    text: str = ""
    name: str = ""  # of the tool, the document or the speaker
    ref: str = ""  # pairs a tool call with its result
    slot: str = ""  # JSON path inside its item, such as ".content[1]"
    opens: bool = False  # first part of an item: a message, a system element or a tool entry
    marker: int | None = None  # lifetime, in seconds, of the cache marker on it
    media: Media | None = None
    deferred: bool = False  # a tool that is in the body but not in the prompt
    unseen: bool = False  # billed for more than the body shows
    signed: bool = False  # valid only while everything before it is unchanged
    ciphertext: int = 0  # characters of encrypted reasoning


class Span(NamedTuple):
    start: int
    end: int


class Chunk(NamedTuple):
    """A retrieved passage in a block's text. Its header and footer lie between the two spans."""

    whole: Span
    body: Span
    label: str | None = None
    score: float | None = None  # higher is better; a distance is negated

    def shifted(self, by: int) -> "Chunk":
        whole, body = (Span(start + by, end + by) for start, end in (self.whole, self.body))
        return self._replace(whole=whole, body=body)


class Evidence(StrEnum):
    """Why text is taken for retrieved text or memory. The strongest comes first."""

    LOGGED = "the log lists these passages as retrieved"
    TYPED = "the API marks it as a document"
    DECLARED = "the configuration declares its delimiters"
    RECURRING = "its passages recur in other calls, in other company"
    SCORED = "each call lists other passages here, each with a score"
    SOURCED = "each call lists other passages here, each with its source"
    LISTED = "each call lists as many other passages here, with another question"
    LABELLED = "it has a known label"


@dataclass(frozen=True, slots=True)
class Layout:
    """Where retrieved text and memory lie in a block's text."""

    chunks: tuple[Chunk, ...] = ()
    retrieved: tuple[Span, ...] = ()  # the chunks with their separators and wrapper
    memory: tuple[Span, ...] = ()
    style: str = ""  # how the chunks are set apart
    evidence: Evidence = Evidence.LABELLED


class Block(Frozen, frozen=True, eq=False):
    """A counted part, shared among calls. Compare by `digest`."""

    kind: Kind
    role: str
    name: str
    slot: str
    opens: bool
    marker: int | None
    media: Media | None
    deferred: bool
    unseen: bool
    signed: bool
    layout: Layout | None
    observed: bool  # a user's message that opens as a tool's result does
    stored: Stored  # it and what follows differ from block to block: see `readers/packing.py`
    ref: str
    ciphertext: int
    digest: int  # of what the model sees: markers and position are left out
    meaning: int  # the digest with JSON key order and spacing left out too
    opening: int  # of the text's first characters, to find blocks that begin alike
    length: int  # characters
    tokens: int  # framing included

    @property
    def text(self) -> str:
        return str(self.stored)

    @property
    def part(self) -> Part:
        return Part(
            *(self.kind, self.role, self.text, self.name, self.ref, self.slot, self.opens),
            *(self.marker, self.media, self.deferred, self.unseen, self.signed, self.ciphertext),
        )

    @property
    def inserts(self) -> list[Span]:
        """Its retrieved text and memory, in order."""
        return sorted(self.layout.retrieved + self.layout.memory) if self.layout else []

    def rewritten(self, text: str) -> Part:
        """With other text. A result sent as a user's message keeps the label that says so."""
        if self.observed and not observation_label(text):
            text = f"{observation_label(self.text)} {text}"
        return self.part._replace(text=text)

    def tokens_in(self, *spans: Span) -> int:
        """The block's tokens, shared out by characters."""
        covered = sum([end - start for start, end in spans])
        return self.tokens * covered // self.length if self.length else 0
