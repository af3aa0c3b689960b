"""From a finding in a log to the line that wrote its text."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.audit import Diagnosis, Location
from ctxaudit.review.draft import Draft
from ctxaudit.review.drafting import drafts_in
from ctxaudit.review.repository import Repository
from ctxaudit.review.samples import Samples
from ctxaudit.review.slots import PromptSlot
from ctxaudit.review.source.search import is_code
from ctxaudit.review.templates.recognition import SUFFIXES
from ctxaudit.review.values import TracedText
from ctxaudit.trace import Call
from ctxaudit.trace.rendering import FileLine, Habit

MIN_QUOTE = 12  # characters: less could be anywhere
MIN_SHARED = 30  # characters that a prompt's source must have of a logged call
LATEST = 4  # messages of a call that are compared
_HABITS = {"char-count-estimate": Habit.LENGTH_ESTIMATE, "unbounded-history": Habit.GROWING_HISTORY}
_SEARCHED = *SUFFIXES, ".prompt", ".prompty", ".yaml", ".yml", ".toml"
_NOT_SOURCE = re.compile(r"(^|/)(tests?|docs?|fixtures|cassettes)/|readme|changelog", re.IGNORECASE)


class Stretch(NamedTuple):
    """Of a logged text, with the line that wrote it."""

    start: int
    end: int
    at: FileLine
    is_slot: bool


class Locator:
    def __init__(self, repository: Repository, log: Log) -> None:
        self._repository, self._log = repository, log

    @cached_property
    def _drafts(self) -> list[Draft]:
        return drafts_in(self._repository, Samples())

    def find(self, finding: Diagnosis) -> FileLine | None:
        place = finding.locations[0] if finding.locations else None
        calls = self._log.prompts[finding.prompt]
        call = next((c for c in calls if place and c.line == place.line), calls[0])
        texts = _texts(call)
        scored = ((_shared(draft, texts), draft) for draft in self._drafts)
        shared, draft = max(scored, key=lambda pair: pair[0], default=(0, None))
        draft = draft if shared >= MIN_SHARED else None
        text, offset = _spot(place, texts)
        return (
            self._habit(finding.rule, draft)
            or (_writer(draft, text, offset) if draft else None)
            or self._search(_quotes(text, offset))
            or (draft.at if draft else self._search(_quotes("".join(texts[:1]), 0)))
        )

    def _habit(self, rule: str, draft: Draft | None) -> FileLine | None:
        """The line that shows the rule's fault in code, if just one does."""
        habit = _HABITS.get(rule)
        owners = [draft] if draft and habit is Habit.GROWING_HISTORY else self._drafts
        signs = [s for each in owners for s in each.signs if s.habit is habit and not s.harmless]
        return signs[0].origins[0] if len(signs) == 1 else None

    def _search(self, quotes: Sequence[str]) -> FileLine | None:
        """For code that cannot be traced: the only file that has one of the quotes."""
        repository = self._repository
        files = [f for f in repository.reviewed if is_code(repository, f) or f.endswith(_SEARCHED)]
        texts = {
            f: repository.text(f) or ""
            for f in files
            if not _NOT_SOURCE.search(repository.within(f))
        }
        for quote in quotes:
            found = [file for file, text in texts.items() if quote in text]
            if len(found) == 1:
                text = texts[found[0]]
                return FileLine(found[0], text.count("\n", 0, text.index(quote)) + 1)
        return None


def _texts(call: Call) -> list[str]:
    messages = call.messages
    links = [
        *call.system.since(0),
        *messages.cut(1).since(0),
        *messages.since(messages.depth - LATEST if messages.depth > LATEST else 1),
    ]
    return [text for link in links if (text := link.block.text)]


def _spot(place: Location | None, texts: Sequence[str]) -> tuple[str, int]:
    """The text that a finding quotes, and where in it. A quote may be cut short, or masked."""
    if place is None or place.excerpt is None:
        return "", 0
    before, span, after = (
        part.strip("…").removeprefix("...").removesuffix("...")
        for part in (place.excerpt.before, place.excerpt.span, place.excerpt.after)
    )
    for quote, skip in (
        (before + span + after, len(before)),
        (span, 0),
        (before, len(before)),
        (span[:MIN_QUOTE], 0),
    ):
        for text in texts:
            if quote.strip() and (start := text.find(quote)) >= 0:
                return text, start + skip
    return "", 0


def _aligned(words: TracedText, text: str) -> Iterator[Stretch]:
    """Each line of fixed text that the logged one has, in order, and the slots between them."""
    done, slot = 0, None
    for fragment in words.fragments:
        if isinstance(fragment, PromptSlot):
            slot = slot if slot and slot.provenance.filler.changes else fragment
            continue
        fixed = fragment.text.strip()
        # A short text is trusted only where it is expected.
        end = len(text) if len(fixed) >= MIN_QUOTE else done + len(fixed) + (200 if slot else 20)
        if fixed and (start := text.find(fixed, done, end)) >= 0:
            if slot:
                yield Stretch(done, start, slot.at, True)
            done, slot = start + len(fixed), None
            yield Stretch(start, done, fragment.at, False)
    if slot and done:
        yield Stretch(done, len(text), slot.at, True)


def _length(stretches: Sequence[Stretch]) -> int:
    return sum(each.end - each.start for each in stretches if not each.is_slot)


def _shared(draft: Draft, texts: Sequence[str]) -> int:
    sizes = ((_length(list(_aligned(m.words, text))) for text in texts) for m in draft.messages)
    return sum(max(each, default=0) for each in sizes)


def _writer(draft: Draft, text: str, offset: int) -> FileLine | None:
    options = (list(_aligned(message.words, text)) for message in draft.messages)
    stretches = max(options, key=_length, default=[])
    within = (each.at for each in stretches if each.start <= offset < each.end)
    return next(within, None) if _length(stretches) >= MIN_QUOTE else None


def _quotes(text: str, offset: int) -> list[str]:
    """What may be fixed around a spot, the nearest first."""
    start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset)
    before, after = text[start:offset], text[offset : len(text) if end < 0 else end]
    words = after[:300].split(" ")
    quotes = [before[-60:], before[:40], before[-MIN_QUOTE:]]
    quotes += re.findall(r"[^\d]{12,60}", before[-200:])[::-1]
    quotes += (" ".join(words[skip:])[:40] for skip in range(8))
    quotes += (line.strip()[:40] for line in text[offset + len(after) :].split("\n", 4)[:4])
    return [quote for quote in quotes if len(quote) >= MIN_QUOTE]
