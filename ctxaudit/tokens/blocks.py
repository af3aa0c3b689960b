"""Parts to blocks: each distinct one is digested, counted and examined once."""

import json
from collections.abc import Sequence
from operator import attrgetter

from ctxaudit.layout import find_layout
from ctxaudit.tokens.counter import Counter
from ctxaudit.trace import Block, Kind, Layout, Part, Passage, digest, store
from ctxaudit.trace.observations import observation_label

OPENING_LENGTH = 128
_placing = attrgetter("slot", "marker", "media", "unseen", "signed", "ciphertext")
_JSON_KINDS = (Kind.TOOL, Kind.BUILTIN_TOOL, Kind.TOOL_CALL)
_sorted_dumps = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class BlockMaker:
    """Makes the blocks of one counter."""

    def __init__(self, counter: Counter) -> None:
        self.counter = counter
        self._made: dict[tuple[int, bool, bool], Block] = {}
        self._layouts: dict[int, Layout | None] = {}

    def __len__(self) -> int:
        return len(self._made)

    def make(self, part: Part, passages: Sequence[Passage] = ()) -> Block:
        text = part.text
        label = f"{part.kind}\0{part.role}\0{part.name}\0{part.ref}"
        content = digest(label, f"{part.media.digest}" if part.media else text)
        # What one call's passages reveal is not kept, or the order of calls would matter.
        layouts = {} if passages else self._layouts
        if content not in layouts:
            layouts[content] = find_layout(part, passages)
        layout, key = layouts[content], (content, part.opens, part.deferred)
        known = self._made.get(key)
        if known is None:
            stored, tokens = store(text), self.counter.part(part)
            meaning = digest(label, _canonical(text)) if part.kind in _JSON_KINDS else content
            opening = (
                digest(label, text[:OPENING_LENGTH]) if len(text) > OPENING_LENGTH else content
            )
        elif known.layout is layout and _placing(known) == _placing(part):
            return known
        else:
            stored, tokens = known.stored, known.tokens
            meaning, opening = known.meaning, known.opening
        observed = part.role == "user" and bool(observation_label(text))
        block = Block(
            part.kind,
            part.role,
            stored,
            part.name,
            part.ref,
            part.slot,
            part.opens,
            part.marker,
            part.media,
            part.deferred,
            part.unseen,
            part.signed,
            part.ciphertext,
            content,
            meaning,
            opening,
            len(text),
            tokens,
            layout,
            observed,
        )
        self._made.setdefault(key, block)
        return block


def _canonical(text: str) -> str:
    try:
        return _sorted_dumps(json.loads(text))
    except (ValueError, RecursionError):
        return text
