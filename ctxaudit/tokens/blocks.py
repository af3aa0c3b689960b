"""Parts to blocks: each distinct one is digested, counted and examined once."""

import json
from collections.abc import Sequence

from ctxaudit.layout import find_layout
from ctxaudit.tokens.counter import Counter
from ctxaudit.trace import Block, Kind, Layout, Part, Passage, Stored, digest, store

OPENING_LENGTH = 128
_JSON_KINDS = (Kind.TOOL, Kind.BUILTIN_TOOL, Kind.TOOL_CALL)


class BlockMaker:
    """Makes the blocks of one counter."""

    def __init__(self, counter: Counter) -> None:
        self.counter = counter
        self._examined: dict[tuple[int, bool, bool], tuple[Stored, int, int]] = {}
        self._layouts: dict[int, Layout | None] = {}

    def __len__(self) -> int:
        return len(self._examined)

    def make(self, part: Part, passages: Sequence[Passage] = ()) -> Block:
        text = part.text
        label = f"{part.kind}\0{part.role}\0{part.name}\0{part.ref}"
        content = digest(label, f"{part.media.digest}" if part.media else text)
        key = content, part.opens, part.deferred
        examined = self._examined.get(key)
        if examined is None:
            meaning = digest(label, _canonical(text)) if part.kind in _JSON_KINDS else content
            examined = store(text), meaning, self.counter.part(part)
            self._examined[key] = examined
        stored, meaning, tokens = examined
        # What one call's passages reveal is not kept, or the order of calls would matter.
        layouts = {} if passages else self._layouts
        if content not in layouts:
            layouts[content] = find_layout(part, passages)
        opening = digest(label, text[:OPENING_LENGTH]) if len(text) > OPENING_LENGTH else content
        given = part.kind, part.role, stored, *part[3:]
        return Block(*given, content, meaning, opening, len(text), tokens, layouts[content])


def _canonical(text: str) -> str:
    try:
        return json.dumps(json.loads(text), sort_keys=True)
    except (ValueError, RecursionError):
        return text
