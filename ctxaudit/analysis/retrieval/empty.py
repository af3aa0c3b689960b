"""Prompts whose place for retrieved text holds none."""

from ctxaudit.analysis.hits import Hit, HitFacts, Place
from ctxaudit.layout.frames import empty_frame
from ctxaudit.trace import Block, Call, Gap, Kind, Span


class EmptyFacts(HitFacts):
    holds: str  # nothing, a placeholder, or an object's name where its text should be


class EmptyFrames:
    """Reads each text once."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Span, str] | None] = {}

    def of(self, call: Call) -> Hit[EmptyFacts] | None:
        tally = call.system.tally.retrieved + call.messages.tally.retrieved
        # A rendered template has no values, and an agent's tools may bring the text later.
        if tally or call.rendering or call.messages.tally.results or Gap.CONTENT in call.gaps:
            return None
        for section, links in (
            ("messages", call.messages.user_turn()),
            ("system", call.system.since(0)),
        ):
            for link in links:
                if found := self._frame(link.block):
                    place = Place(call, section, link, found[0], "no retrieved text")
                    return Hit(call, 0, (place,), EmptyFacts(found[1]))
        return None

    def _frame(self, block: Block) -> tuple[Span, str] | None:
        if block.digest not in self._known:
            self._known[block.digest] = empty_frame(block.text) if block.kind is Kind.TEXT else None
        return self._known[block.digest]
