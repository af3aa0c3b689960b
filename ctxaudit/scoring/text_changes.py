"""What changed in the fixed text and the tools of each prompt.

Two captures of one application differ too: another tenant's name, another day's notice. Such text
has other text in its place, so only text with little or nothing in its place is called removed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from ctxaudit.scoring.fixed_text import TOOL, FixedPart, FixedSentence, FixedText

if TYPE_CHECKING:
    from ctxaudit.scoring.baseline import KnownPrompt, Snapshot

STATUSES = "removed", "changed", "added", "unsure"
# Text is removed when what took its place is under this share of it: in a log, in a template.
LEFT_IN_A_LOG, LEFT_IN_A_TEMPLATE = 1 / 3, 0.9
# Varying text that grew less than this is the same slot, filled at more length.
SLOT_GROWTH = 2
# A prompt that would be missing from a capture less often than this has not been missed.
CHANCE = 0.01


@dataclass(frozen=True)
class TextChange:
    """A passage of a prompt's fixed text, or of a tool. Its tokens and its price are estimates.

    `status` is removed, changed or added; or unsure, where each side is another tenant's.
    """

    status: str
    prompt: str
    part: str
    tokens_before: int
    tokens_after: int
    projected_change_usd: float | None
    before: str | None
    after: str | None


@dataclass(frozen=True)
class TextComparison:
    """`unknown` says why some of the text, or all of it, could not be compared."""

    changes: tuple[TextChange, ...]
    unknown: str | None

    def notes(self) -> Iterator[str]:
        if self.unknown:
            yield f"Fixed text cannot be compared, since {self.unknown}."
        if any(change.status == "unsure" for change in self.changes):
            yield (
                "The two sides are of different tenants, so the text that differs may be a"
                " tenant's own, and fails no gate: --verbose shows it."
            )


def compare_text(
    old: Snapshot, new: Snapshot, earlier: Mapping[str, str], volume: float, excerpts: bool
) -> TextComparison:
    for side, name in (old, "earlier"), (new, "later"):
        if any(prompt.fixed_text is None for prompt in side.prompts):
            why = f"the {name} report is from a release that kept no fixed text: save it again"
            return TextComparison((), why)
    if old.prompts and all(_text(prompt).is_unseen for prompt in old.prompts):
        return TextComparison((), "the earlier log does not show its prompts")
    changes, unknown = list[TextChange](), None
    pairs = list(_pairs(old, new, earlier))
    for was, now in pairs:
        calls = volume * now.totals.served / new.totals.served
        changes += _changes(_text(was), _text(now), now.id, calls)
        for kind in {part.kind for part in _text(was).parts} & {*_text(now).hidden}:
            what = "tools" if kind == TOOL else kind
            unknown = f"the later side does not show the {what} of prompt {now.id}"
    # A log may lack a prompt by chance, but a template that is gone was deleted.
    paired = {was.id for was, _ in pairs}
    for was in (p for p in old.prompts if p.id not in paired and not _text(p).sampled):
        elsewhere = " ".join(mark for prompt in new.prompts for mark in _text(prompt).marks())
        left = FixedText((), elsewhere, (), None, sampled=False)
        changes += _changes(_text(was), left, was.id, volume / old.totals.served)
    if new.prompts and all(_text(prompt).is_unseen for prompt in new.prompts):
        unknown = "the later log does not show its prompts"
    if not excerpts:
        changes = [replace(change, before=None, after=None) for change in changes]
    changes.sort(key=lambda change: STATUSES.index(change.status))
    return TextComparison(tuple(changes), unknown)


def _text(prompt: KnownPrompt) -> FixedText:
    assert prompt.fixed_text is not None
    return prompt.fixed_text


def _pairs(
    old: Snapshot, new: Snapshot, earlier: Mapping[str, str]
) -> Iterator[tuple[KnownPrompt, KnownPrompt]]:
    """A prompt that lost most of its text has another id and sketch, and must still be found."""
    known = {prompt.id: prompt for prompt in old.prompts}
    yield from ((known[earlier[now.id]], now) for now in new.prompts if now.id in earlier)
    strangers = [now for now in new.prompts if now.id not in earlier]
    vanished = [known[name] for name in known.keys() - earlier.values()]
    marks = {now.id: _text(now).marks() for now in strangers}
    for was in sorted(vanished, key=lambda prompt: (-prompt.totals.calls, prompt.id)):
        sizes = {sentence.mark: sentence.tokens for sentence in _text(was).sentences()}
        if not strangers or not sizes:
            continue
        shared = Counter({p.id: sum(sizes.get(m, 0) for m in marks[p.id]) for p in strangers})
        now = max(strangers, key=lambda prompt: (shared[prompt.id], prompt.totals.calls))
        size = sum(sentence.tokens for sentence in _text(now).sentences())
        is_akin = 2 * shared[now.id] > min(size, sum(sizes.values()))
        if is_akin or (_text(was).sampled and _took_over(was, now, old, new)):
            strangers.remove(now)
            yield was, now


def _took_over(was: KnownPrompt, now: KnownPrompt, old: Snapshot, new: Snapshot) -> bool:
    """Whether one has the other's share of the calls, and neither is missing by chance."""
    before, after = was.totals.served / old.totals.served, now.totals.served / new.totals.served
    missed = max((1 - before) ** new.totals.calls, (1 - after) ** old.totals.calls)
    return missed < CHANCE and max(before, after) < 2 * min(before, after)


def _changes(old: FixedText, new: FixedText, prompt: str, calls: float) -> Iterator[TextChange]:
    parts = [{(part.kind, part.name): part for part in side.parts} for side in (old, new)]
    old_marks, new_marks = old.marks(), new.marks()
    is_others = old.tenant is not None and new.tenant not in (None, old.tenant)
    for kind, name in parts[0] | parts[1]:
        absent = FixedPart(kind, name, (), 0, None)
        was, now = (side.get((kind, name), absent) for side in parts)
        if kind in (*old.hidden, *new.hidden) or _is_optional(was, now, old_marks, new_marks):
            continue
        for gone, came, slot in _passages(was, now):
            # What is still said elsewhere, or in some calls, has only moved.
            gone = [sentence for sentence in gone if sentence.mark not in new_marks]
            came = [sentence for sentence in came if sentence.mark not in old_marks]
            if status := _status(gone, came, slot, old.sampled or new.sampled):
                rate = (now if came else was).usd_per_token
                yield TextChange(
                    status="unsure" if is_others else status,
                    prompt=prompt,
                    part=f"{kind} {name}".strip(),
                    tokens_before=_size(gone),
                    tokens_after=_size(came),
                    projected_change_usd=rate and (_size(came) - _size(gone)) * rate * calls,
                    before=_joined(gone),
                    after=_joined(came),
                )


def _is_optional(was: FixedPart, now: FixedPart, before: set[str], after: set[str]) -> bool:
    """Whether it is a tool that one side offers in only some calls. Its name is its first mark."""
    if was.kind != TOOL or (was.sentences and now.sentences):
        return False
    return any(first.mark in before & after for first in (was.sentences or now.sentences)[:1])


def _passages(
    was: FixedPart, now: FixedPart
) -> Iterator[tuple[Sequence[FixedSentence], Sequence[FixedSentence], int]]:
    """Where the two differ, with the tokens of a slot that came there or, negated, that went."""

    def filled(part: FixedPart, start: int, end: int) -> int:
        ending = part.filled if end == len(part.sentences) else 0
        return ending + sum(sentence.filled for sentence in part.sentences[start : end + 1])

    old, new = ([sentence.mark for sentence in part.sentences] for part in (was, now))
    for tag, start, end, low, high in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            before, after = filled(was, start, end), filled(now, low, high)
            is_other = max(before, after) > SLOT_GROWTH * min(before, after)
            yield was.sentences[start:end], now.sentences[low:high], (after - before) * is_other


def _status(
    gone: Sequence[FixedSentence], came: Sequence[FixedSentence], slot: int, sampled: bool
) -> str | None:
    """None where one side shows the text to be a slot, which the other saw filled one way."""
    before, after = _size(gone), _size(came)
    if not gone:
        is_slot = sampled and -slot >= LEFT_IN_A_LOG * after
        return None if is_slot or not came else "added"
    if not sampled:
        is_cut = len(came) < len(gone) and after < LEFT_IN_A_TEMPLATE * before
        return "removed" if is_cut else "changed"
    if after + max(0, slot) < LEFT_IN_A_LOG * before:
        return "removed"
    return "changed" if came else None


def _size(sentences: Sequence[FixedSentence]) -> int:
    return sum(sentence.tokens for sentence in sentences)


def _joined(sentences: Sequence[FixedSentence]) -> str | None:
    return " ".join(sentence.text for sentence in sentences if sentence.text) or None
