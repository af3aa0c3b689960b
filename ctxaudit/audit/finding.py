"""What an audit reports: one finding for each rule and prompt, or part of a prompt."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ctxaudit.analysis.hits import Place
from ctxaudit.analysis.parts import TrafficPart
from ctxaudit.apis import path_of
from ctxaudit.audit.rule import SEVERITIES
from ctxaudit.changes import Remedy
from ctxaudit.config import Suppression
from ctxaudit.excerpts import Quote, clean, quote, surroundings
from ctxaudit.readers.producers import text as text_prompts
from ctxaudit.trace import Span, digest


@dataclass(frozen=True)
class Location:
    """A place in a log, safe to print. `path` is a JSON path in the request, and may be empty."""

    file: str
    line: int
    path: str
    excerpt: Quote | None
    note: str

    @classmethod
    def of(cls, place: Place) -> "Location":
        call, link, span = place.call, place.link, place.span
        is_in_request = place.section != "response"
        path = path_of(call, place.section, link) if link and is_in_request else place.section
        line, excerpt = call.line, None
        if link and span:
            text = link.block.text
            span = Span(span.start, span.start + len(text[span.start : span.end].rstrip("\n")))
            line += text.count("\n", 0, span.start) if call.producer == text_prompts.NAME else 0
            excerpt = quote(*surroundings(text, *span))
        file, note = call.file, place.note
        if call.rendering and link:
            origin = call.rendering.origin(link.block.text, span or Span(0, 0))
            file, line, note = (
                origin._replace(note=origin.note or note) if origin else (file, line, note)
            )
            path = "" if origin else path
        return cls(clean(file), line, clean(path), excerpt, clean(note))

    @classmethod
    def each(cls, places: Iterable[Place]) -> tuple["Location", ...]:
        """Each once. A line that two renderings share is one place."""
        found: dict[object, Location] = {}
        for place in places:
            location = cls.of(place)
            found.setdefault(
                (location.file, location.line) if place.call.rendering else location, location
            )
        return tuple(found.values())

    def shown(self, excerpts: bool) -> "Location":
        return self if excerpts else replace(self, excerpt=None)


@dataclass(frozen=True)
class Diagnosis:
    """A finding as the audit holds it: with its remedy, and with money in picodollars."""

    rule: str
    category: str
    prompt: str
    severity: str
    confidence: str
    calls: int
    message: str  # this and the three below hold names from the log, but none of its text
    details: tuple[str, ...]
    fix: str
    risk: str | None  # to the quality of answers; None for a safe fix
    locations: tuple[Location, ...]
    files: frozenset[str] = frozenset()  # that it was seen in
    tokens: int = 0  # at stake in the worst call
    remedy: Remedy | None = None
    saving: int | None = None  # picodollars, over the log; None with no remedy or no price
    is_unpriced: bool = False  # most of the calls that its remedy changes have no price
    projected: int | None = None  # picodollars, over the report's projection
    is_rendered: bool = False  # its calls were made from files
    costly: bool = False  # an error only for what it costs
    part: TrafficPart | None = None  # of the prompt's calls, where it was judged apart
    setting: tuple[object, ...] = ()  # of a coding agent, that its fix changes
    ordinal: int = 0  # among this rule's findings in this prompt
    at_stake: int | None = None  # picodollars, where nothing but money is

    @property
    def fingerprint(self) -> str:
        later = [str(self.ordinal)] if self.ordinal else []
        return f"{digest(self.rule, self.prompt, *later):016x}"

    @property
    def rank(self) -> tuple[object, ...]:
        """Sorts the worst first."""
        saving = self.projected or 0
        return SEVERITIES.index(self.severity), -saving, -self.calls, self.rule, self.prompt

    def is_hidden_by(self, entry: Suppression) -> bool:
        return (
            entry.rule in (None, self.rule)
            and entry.prompt in (None, self.prompt)
            and (all(map(entry.covers, self.files)) or self._is_at(entry))
        )

    def _is_at(self, entry: Suppression) -> bool:
        """Under review, it lies in the line to edit, which a `path` may name as FILE:LINE."""
        places = self.locations if self.is_rendered else ()
        is_its_line = any(entry.path == f"{place.file}:{place.line}" for place in places)
        return is_its_line or any(entry.covers(place.file) for place in places[:1])
