"""Whether the items of a slot were retrieved: an essay and a mail thread have items too."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ctxaudit.layout.learning.shapes import FILE_NAME, MOST, NEARLY_ALL, share, size, unnumbered
from ctxaudit.layout.learning.slots import ASKS
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import is_prose
from ctxaudit.trace import Evidence, Span

_SOURCE = lazy(FILE_NAME)
_ADDRESS = lazy(r"\w@\w")
_SAID = lazy(r"\d:\d\d|\b(?:from|sender|speaker|role|user|human|turn|message|subject)\b", re.I)
_SHORTEST_PASSAGE = 100  # bytes, at the median
_MARK = 16  # bytes: a header no longer than this only counts or marks its item
_FEWEST_MOVED = 3
# Of the distinct passages, the share that must recur: with a question beside them, and without.
_RARELY, _OFTEN = 0.012, 0.25
_FEWEST_ORDERED = 10


class Filling(NamedTuple):
    """One text's slot, as items."""

    headers: list[str]  # each with its footer
    bodies: list[str]
    rest: str  # the text around the slot, and the user's question


def could_be_passages(bodies: Sequence[Sequence[str]]) -> bool:
    """Given each text's items without their headers: whether they are long enough, and prose."""
    if median(size(body) for each in bodies for body in each) < _SHORTEST_PASSAGE:
        return False
    texts = (" ".join(" ".join(body[:300] for body in each).split()) for each in bodies)
    return share(is_prose(text, [Span(0, len(text))]) for text in texts) >= MOST


def evidence_of(
    fillings: Sequence[Filling], *, is_scored: bool, is_delimited: bool, is_result: bool
) -> Evidence | None:
    """For items that `could_be_passages`."""
    bodies = [body for filling in fillings for body in filling.bodies]
    headers = [header for filling in fillings for header in filling.headers]
    is_mail = share(map(_ADDRESS.search, headers)) >= MOST
    is_sourced = not is_mail and share(map(_SOURCE.search, headers)) >= NEARLY_ALL
    if not (is_scored or is_sourced):
        if share(map(_has_speakers, fillings)) >= MOST:
            return None
        # A passage recurs with its header. A canned reply recurs under other questions.
        fillings = [_with_headers(filling) for filling in fillings]
    questions = _varying([filling.rest for filling in fillings])
    is_asked = is_result or len(set(questions)) >= max(_FEWEST_MOVED, len(fillings) / 4)
    least = (_RARELY if is_asked else _OFTEN) * len(set(bodies))
    if _moved(fillings) >= max(_FEWEST_MOVED, least):
        return Evidence.RECURRING
    if is_asked and (is_scored or is_sourced):
        return Evidence.SCORED if is_scored else Evidence.SOURCED
    if is_result or is_mail or not is_asked or share(map(_SAID.search, headers)) >= MOST:
        return None
    # A retriever returns its best few, so their number has a ceiling that most calls reach.
    counts = [len(filling.bodies) for filling in fillings]
    is_steady = counts.count(max(counts)) >= MOST * len(counts)
    is_list = is_delimited or share(map(_is_numbered, fillings)) >= NEARLY_ALL
    asks = share(map(ASKS.search, questions)) >= 1 / 3
    return Evidence.LISTED if is_steady and is_list and asks else None


def come_apart(fillings: Sequence[Filling]) -> bool:
    """Whether items that recur do so alone. The paragraphs of one passage stay together."""
    followers: dict[str, str] = {}
    kept = []
    for filling in fillings:
        pairs = dict(pairwise(filling.bodies))
        kept += [followers[body] == after for body, after in pairs.items() if body in followers]
        followers |= pairs
    return len(kept) >= _FEWEST_ORDERED and share(kept) < 0.25


def _with_headers(filling: Filling) -> Filling:
    pairs = zip(filling.headers, filling.bodies, strict=True)
    wordy = [unnumbered(header) * (size(header) > _MARK) + body for header, body in pairs]
    return filling._replace(bodies=wordy)


def _has_speakers(filling: Filling) -> bool:
    """A few headers that take turns."""
    headers = filling.headers
    names = [re.sub(r"\d+(?::\d+)+", "", header) for header in headers]
    return 1 < len(set(names)) <= len(headers) / 2


def _is_numbered(filling: Filling) -> bool:
    """Each header has a number of its own. Headings may be those of one document's sections."""
    headers = filling.headers
    is_counted = all(header != unnumbered(header) or "0" in header for header in headers)
    return is_counted and len(set(headers)) > len(headers) / 2


def _varying(rests: list[str]) -> list[str]:
    """Each text's lines that few of the others have, numbers aside."""
    lines = [dict.fromkeys(unnumbered(rest).split("\n")) for rest in rests]
    seen = Counter(line for each in lines for line in each)
    return ["\n".join(line for line in each if 2 * seen[line] <= len(rests)) for each in lines]


def _moved(fillings: Sequence[Filling]) -> int:
    """How many passages recur in another order, or in other company.

    A thread that grows, a window that slides and a draft that is revised repeat their items too,
    but in one order and together. Optional instructions come apart, but keep their order.
    """
    places = [{body: at for at, body in enumerate(dict.fromkeys(f.bodies))} for f in fillings]
    latest: dict[str, int] = {}
    moved, shuffled, ordered = set[str](), 0, 0
    for number, mine in enumerate(places):
        for theirs in (places[n] for n in {latest[body] for body in mine if body in latest}):
            shared = [body for body in mine if body in theirs]
            here, there = [mine[b] for b in shared], [theirs[b] for b in shared]
            is_shuffled = there != sorted(there) and mine.keys() != theirs.keys()
            is_few = 2 * len(shared) <= min(len(mine), len(theirs))
            is_overlap = here[0] == 0 and there[-1] == len(theirs) - 1
            is_in_place = here == there or len(mine) - here[0] == len(theirs) - there[0]
            if is_shuffled or (is_few and not is_overlap and not is_in_place):
                moved.update(shared)
            shuffled += is_shuffled
            ordered += there[-1] - there[0] >= len(shared)
        latest |= dict.fromkeys(mine, number)
    return 0 if ordered >= _FEWEST_ORDERED and not shuffled else len(moved)
