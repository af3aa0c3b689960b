"""Tells applications that share a text, such as a policy, from the tenants of one application."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ctxaudit.trace import Call, grouped

OWN_CHARACTERS = 400  # less is an edit, or a filling
FEWEST_CONVERSATIONS = 3
MOST_APPLICATIONS = 5  # more texts than this fill a slot: they are tenants or documents
CLEAR_SHARE = 0.85


@dataclass
class Edition:
    """The system prompts that have the same sentences, numbers aside."""

    marks: dict[int, int]  # each sentence's hash, in order, with its length
    first: Call
    last: Call
    conversations: int = 0


def own_marks(editions: Sequence[Edition]) -> list[int]:
    """For each application among a family's editions, a sentence that it alone has.

    There are none where the family is one application.
    """
    seen: Counter[int] = Counter()
    for edition in editions:
        seen.update(dict.fromkeys(edition.marks, edition.conversations))
    total = sum(edition.conversations for edition in editions)
    groups = {
        mark: group
        for mark, group in grouped(editions, lambda each: _own_mark(each, seen, total)).items()
        # Popular documents come apart. An application's own sentences never do.
        if mark and sum(each.conversations for each in group) >= CLEAR_SHARE * seen[mark]
    }
    is_whole = sum(seen[mark] for mark in groups) >= CLEAR_SHARE * total
    if not is_whole or not 2 <= len(groups) <= MOST_APPLICATIONS:
        return []
    builds = {_build(group[0], seen, total) for group in groups.values()}
    is_pair = len(groups) == 2 and not any(_is_slot(g[0], seen, total) for g in groups.values())
    # Built alike, texts that follow one another in time are versions, and many are tenants.
    is_apart = len(builds) > 1 or (is_pair and _run_together(list(groups.values())))
    return list(groups) if is_apart else []


def _own_mark(edition: Edition, seen: Counter[int], total: int) -> int:
    """Sentences that always come together are seen equally often. The longest stands for them."""
    marks = edition.marks
    own = (mark for mark in marks if FEWEST_CONVERSATIONS <= seen[mark] < total)
    most = max(grouped(own, seen.get).values(), key=lambda m: sum(marks[k] for k in m), default=[])
    is_large = sum(marks[mark] for mark in most) >= OWN_CHARACTERS
    return max(most, key=lambda mark: (marks[mark], mark)) if is_large else 0


def _build(edition: Edition, seen: Counter[int], total: int) -> Hashable:
    """What one program keeps the same for every tenant."""
    call, opens_shared = edition.first, seen[next(iter(edition.marks))] == total
    return call.project, frozenset(tool.name for tool in call.tools), opens_shared


def _is_slot(edition: Edition, seen: Counter[int], total: int) -> bool:
    """Whether shared text lies on both sides of its own."""
    marks = list(edition.marks)
    return seen[marks[0]] == seen[marks[-1]] == total


def _run_together(groups: list[list[Edition]]) -> bool:
    starts = [group[0].first for group in groups]
    ends = [max(edition.last.time or 0 for edition in group) for group in groups]
    if any(call.time is None for call in starts):
        return starts[0].file != starts[1].file
    return max(call.time or 0 for call in starts) <= min(ends)
