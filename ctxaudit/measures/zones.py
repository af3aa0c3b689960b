"""Where the input tokens go."""

from ctxaudit.analysis.hits import Hit, HitFacts, Hits, Place
from ctxaudit.analysis.zone_text import HIDDEN_BY, Zone
from ctxaudit.apis import APIS
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Gap


class ZoneFacts(HitFacts):
    excess: float  # tokens over the budget
    share: float  # of the input


class ZoneMeasures(MeasureGroup):
    """Tokens by zone: `system`, `tools`, `memory`, `retrieved`, `history`, `tool_results` or
    `query`.
    """

    def tokens(self, zone: Zone) -> int:
        """The most that the zone takes in one call."""
        return max(size for _, size in self._sizes(zone))

    def share(self, zone: Zone) -> float:
        """The zone's share of all the calls' input."""
        sizes = self._sizes(zone)
        return sum(size for _, size in sizes) / (sum(call.input_tokens for call, _ in sizes) or 1)

    def over(self, zone: Zone, tokens: float) -> Hits[ZoneFacts]:
        """Calls in which the zone is over a budget."""
        sizes, hits = self._sizes(zone), []
        for call, size in sizes:
            if size > tokens:
                facts = ZoneFacts(size - tokens, size / (call.input_tokens or 1))
                hits.append(Hit(call, size, (Place(call, _field(call, zone)),), facts))
        return self._hits(hits, len(sizes))

    def _sizes(self, zone: Zone) -> list[tuple[Call, int]]:
        calls = self._showing(HIDDEN_BY.get(zone, Gap.PROMPT), Gap.PROMPT)
        return [(call, getattr(call.zones, zone)) for call in calls]


def _field(call: Call, zone: Zone) -> str:
    is_in_system = zone in ("memory", "retrieved") and getattr(call.system.tally, zone)
    section = zone if zone in HIDDEN_BY else "system" if is_in_system else "messages"
    return str(getattr(APIS[call.api].terms, section))
