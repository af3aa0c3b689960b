"""Patterns in the text of a zone."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.analysis.zone_text import Zone, spans, zone_texts
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.measures.introspection import Regex
from ctxaudit.measures.zones import showing
from ctxaudit.trace import EMPTY, Block, Call, Chain, Gap, Kind, Span, folding

TextZone = Literal[Zone, "reply"]


class Text(MeasureGroup):
    """Regular expressions, in Python's syntax, over the text of a zone: `system`, `tools`,
    `memory`, `retrieved`, `history`, `tool_results`, `query` or `reply`. A match lies within one
    block: a tool definition, or a part of a message.
    """

    def matches(self, zone: TextZone, pattern: Regex) -> Hits:
        """Calls in which the zone has a match. Each shows it, in the last block that has one."""
        places = [self._find(call, zone, pattern) for call in self._showing(zone)]
        return self._hits((Hit(p.call, places=(p,)) for p in places if p), len(places))

    def lacks(self, zone: TextZone, pattern: Regex) -> Hits:
        """Calls in which the zone has no match, and the log cut nothing out."""
        whole = [call for call in self._showing(zone) if Gap.CONTENT not in call.gaps]
        if not whole:
            raise NotShown("uncut content")
        return self._hits((Hit(c) for c in whole if not self._find(c, zone, pattern)), len(whole))

    def _showing(self, zone: TextZone) -> list[Call]:
        if zone != "reply":
            return showing(self._calls, zone)
        answered = [call for call in self._calls if call.reply and call.reply.blocks]
        if not answered:
            raise NotShown("replies")
        return answered

    def _find(self, call: Call, zone: TextZone, pattern: str) -> Place | None:
        searches = self._log.derived(_searches)
        if zone == "reply":
            search = searches(pattern, "assistant")
            for block in reversed(call.reply.blocks if call.reply else ()):
                if block.kind is not Kind.THINKING and (span := search.within(block)):
                    return Place(call, "response", Chain(EMPTY, block), span)
            return None
        for section, chain, sort, after in zone_texts(call, zone):
            search = searches(pattern, sort)
            link = search.last(chain)
            if link.depth > after:
                return Place(call, section, link, search.within(link.block))
        return None


class _Search:
    """One pattern over one sort of text. Each distinct block is searched once."""

    def __init__(self, pattern: str, sort: str) -> None:
        self._pattern, self._sort = re.compile(pattern), sort
        self._found: dict[tuple[int, Span], Span | None] = {}
        self.last = folding(lambda last, link: link if self.within(link.block) else last, EMPTY)

    def within(self, block: Block) -> Span | None:
        for start, end in spans(block, self._sort):
            key = block.digest, Span(start, end)
            if key not in self._found:
                found = self._pattern.search(block.text[start:end])
                self._found[key] = (
                    Span(start + found.start(), start + found.end()) if found else None
                )
            if self._found[key]:
                return self._found[key]
        return None


def _searches(_: Log) -> Callable[[str, str], _Search]:
    return cache(_Search)
