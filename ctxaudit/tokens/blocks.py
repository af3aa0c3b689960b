"""Parts to blocks: each distinct one is digested, counted and examined once."""

from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter

from ctxaudit.layout import find_layout
from ctxaudit.tokens.counter import Counter
from ctxaudit.trace import Block, Kind, Part, Passage, Stored, digest, store
from ctxaudit.trace.json_values import canonical
from ctxaudit.trace.observations import observation_label

OPENING_LENGTH = 128
_placing = attrgetter("slot", "marker", "media", "unseen", "signed", "ciphertext")
_JSON_KINDS = (Kind.TOOL, Kind.BUILTIN_TOOL, Kind.TOOL_CALL)


class BlockMaker:
    """Makes the blocks of one counter."""

    def __init__(self, counter: Counter, keep: Callable[[str], Stored] = store) -> None:
        self.counter, self._keep = counter, keep
        self._made: dict[Hashable, Block] = {}
        self._with_passages: set[Hashable] = set()

    def __len__(self) -> int:
        return len(self._made)

    def make(self, part: Part, passages: Sequence[Passage] = ()) -> Block:
        text, kind, role = part.text, part.kind, part.role
        label = "\0".join((kind, role, part.name, part.ref))
        content = digest(label, f"{part.media.digest}" if part.media else text)
        key: Hashable = content, part.opens, part.deferred
        known = self._made.get(key)
        # What one call's passages reveal is no other's, or the order of calls would matter.
        if known and not passages and key not in self._with_passages:
            layout = known.layout
        else:
            layout = find_layout(part, passages)
        if known is None:
            if passages:
                self._with_passages.add(key)
            tokens, stored = self.counter.part(part), self._keep(text)
            meaning = digest(label, canonical(text)) if kind in _JSON_KINDS else content
            opening = (
                digest(label, text[:OPENING_LENGTH]) if len(text) > OPENING_LENGTH else content
            )
        elif (placing := _placing(part)) == _placing(known) and known.layout is layout:
            return known
        else:
            stored, tokens = known.stored, known.tokens
            meaning, opening, key = known.meaning, known.opening, (key, placing, layout)
        observed = role == "user" and bool(observation_label(text))
        block = Block(
            kind,
            role,
            part.name,
            part.slot,
            part.opens,
            part.marker,
            part.media,
            part.deferred,
            part.unseen,
            part.signed,
            layout,
            observed,
            stored,
            part.ref,
            part.ciphertext,
            content,
            meaning,
            opening,
            len(text),
            tokens,
        )
        return self._made.setdefault(key, block)
