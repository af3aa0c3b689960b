"""Tells the edits of a template from what is filled into it, however seldom that changes."""

from collections.abc import Callable, Sequence, Set
from functools import cache
from itertools import chain, pairwise

LASTING = 10  # calls in a row, for which an edit's wording stays
CALLS_PER_CHANGE = 25  # of one place, at least: a rollout goes back and forth
# One or two places may as well hold a date, a user or a document.
FEWEST_PLACES = 3
# So does a place that changes with this share of the edits, as a clock to the minute would.
SLOT_SHARE = 0.8
REPLACEMENTS = 3  # and one that is this often given other text altogether

Wording = tuple[int, ...]  # the pieces at one place
History = list[tuple[int, Wording]]  # of one place: each wording, with the call that brings it


def edited_pieces(
    sent: Sequence[int], pieces_of: Callable[[int], Sequence[int]], anchors: Set[int]
) -> set[int]:
    """Given the version that each call sent, in order. A place is what follows one of `anchors`."""
    histories = _histories(sent, cache(lambda version: _places(pieces_of(version), anchors)))
    rare = (each for each in histories if CALLS_PER_CHANGE * (len(each) - 1) <= len(sent))
    changed = (each for each in rare if each[0][1] != each[-1][1])  # and not only for a while
    places = [(each, lasting) for each in changed if (lasting := _lasting(each, len(sent)))[1:]]
    edits = len({call for _, lasting in places for call, _ in lasting[1:]})
    edited = [history for history, lasting in places if not _is_slot(lasting, edits)]
    if len(edited) < FEWEST_PLACES:
        return set()
    # What outlasts a change of its place is no filling either.
    kept = (set(old) & set(new) for each, _ in places for (_, old), (_, new) in pairwise(each))
    return set(chain(*kept, *(wording for history in edited for _, wording in history)))


def _places(pieces: Sequence[int], anchors: Set[int]) -> dict[int, Wording]:
    """Those that hold anything."""
    places, place = dict[int, list[int]](), 0
    for piece in pieces:
        if piece in anchors:
            place = piece
        else:
            places.setdefault(place, []).append(piece)
    return {place: tuple(held) for place, held in places.items()}


def _histories(sent: Sequence[int], places: Callable[[int], dict[int, Wording]]) -> list[History]:
    histories: dict[int, History] = {}
    for call, (before, after) in enumerate(pairwise(map(places, sent)), 1):
        for place in before.keys() | after.keys() if before is not after else ():
            if (old := before.get(place, ())) != (new := after.get(place, ())):
                histories.setdefault(place, [(0, old)]).append((call, new))
    return list(histories.values())


def _lasting(history: History, calls: int) -> History:
    """The wordings that last, each once, with the first call to send it."""
    firsts = {wording: call for call, wording in reversed(history)}
    spells = pairwise([*history, (calls, ())])
    lasting = {wording for (start, wording), (end, _) in spells if end - start >= LASTING}
    return sorted((firsts[wording], wording) for wording in lasting)


def _is_slot(lasting: History, edits: int) -> bool:
    replaced = sum(set(old).isdisjoint(new) for (_, old), (_, new) in pairwise(lasting))
    return replaced >= REPLACEMENTS or len(lasting) - 1 >= max(2, SLOT_SHARE * edits)
