"""Tells the edits of a template from what is filled into it, however seldom that changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from itertools import pairwise

VERSIONS_PER_EDIT = 25  # at least, on average
# One or two places may as well hold a date, a user or a document.
FEWEST_PLACES = 3
# So does a place that changes with this share of the edits, as a clock to the minute would.
SLOT_SHARE = 0.8


def edited_pieces(versions: Iterable[Sequence[int]], anchors: Set[int]) -> set[int]:
    """Given each version's pieces, in order of time. A place is what follows one of `anchors`."""
    changes: dict[int, list[int]] = defaultdict(list)  # by place, the versions that change it
    held: dict[int, set[int]] = defaultdict(set)
    kept: dict[int, set[int]] = defaultdict(set)  # through a change of their place
    count = 1
    for count, (before, after) in enumerate(pairwise(_places(v, anchors) for v in versions), 2):
        for place in before.keys() | after.keys() if before != after else ():
            if (old := before.get(place, [])) != (new := after.get(place, [])):
                changes[place].append(count)
                held[place].update(old, new)
                kept[place].update(set(old).intersection(new))
    rare = {place: at for place, at in changes.items() if VERSIONS_PER_EDIT * len(at) <= count}
    edits = len(set[int]().union(*rare.values()))
    edited = [place for place, at in rare.items() if len(at) < max(2, SLOT_SHARE * edits)]
    if len(edited) < FEWEST_PLACES or VERSIONS_PER_EDIT * edits > count:
        return set()
    return set[int]().union(*map(held.__getitem__, edited), *map(kept.__getitem__, rare))


def _places(pieces: Sequence[int], anchors: Set[int]) -> dict[int, list[int]]:
    """Those that hold anything."""
    places, place = dict[int, list[int]](), 0
    for piece in pieces:
        if piece in anchors:
            place = piece
        else:
            places.setdefault(place, []).append(piece)
    return places
