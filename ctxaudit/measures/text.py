"""Patterns in the text of a zone."""

from collections.abc import Sequence
from typing import Literal

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import needed
from ctxaudit.analysis.zone_text import HIDDEN_BY, PatternSearch, Zone, zone_texts
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.measures.introspection import Regex
from ctxaudit.trace import EMPTY, Call, Chain, Gap, Kind

TextZone = Literal[Zone, "reply"]


class TextMeasures(MeasureGroup):
    """Regular expressions, in Python's syntax, over the text of a zone: `system`, `tools`,
    `memory`, `retrieved`, `history`, `tool_results`, `query` or `reply`. A match lies within one
    block: a tool definition, or a part of a message.
    """

    def matches(self, zone: TextZone, pattern: Regex) -> Hits:
        """Calls in which the zone has a match. Each shows it, in the last block that has one."""
        places = [self._find(call, zone, pattern) for call in self._with_zone(zone)]
        return self._hits((Hit(p.call, places=(p,)) for p in places if p), len(places))

    def lacks(self, zone: TextZone, pattern: Regex) -> Hits:
        """Calls in which the zone has no match, and the log cut nothing out."""
        uncut = [call for call in self._with_zone(zone) if Gap.CONTENT not in call.gaps]
        whole = needed(uncut, "uncut content")
        return self._hits((Hit(c) for c in whole if not self._find(c, zone, pattern)), len(whole))

    def _with_zone(self, zone: TextZone) -> Sequence[Call]:
        if zone == "reply":
            return needed(
                [call for call in self._calls if call.reply and call.reply.blocks], "replies"
            )
        return self._showing(HIDDEN_BY.get(zone, Gap.PROMPT), Gap.PROMPT)

    def _find(self, call: Call, zone: TextZone, pattern: str) -> Place | None:
        if zone == "reply":
            search = self._log.shared(PatternSearch, pattern, "assistant")
            for block in reversed(call.reply.blocks if call.reply else ()):
                if block.kind is not Kind.THINKING and (span := search.within(block)):
                    return Place(call, "response", Chain(EMPTY, block), span)
            return None
        for section, chain, sort, after in zone_texts(call, zone):
            search = self._log.shared(PatternSearch, pattern, sort)
            link = search.last(chain)
            if link.depth > after:
                return Place(call, section, link, search.within(link.block))
        return None
