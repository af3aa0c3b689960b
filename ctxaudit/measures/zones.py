"""Where the input tokens go."""

from collections.abc import Sequence

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.analysis.zone_text import Zone
from ctxaudit.apis import APIS
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.trace import Call, Gap

_HIDDEN_BY = {"system": Gap.SYSTEM, "tools": Gap.TOOLS}


def showing(calls: Sequence[Call], zone: str) -> list[Call]:
    """The calls whose log shows that zone. Raises `NotShown` if there are none."""
    gap = _HIDDEN_BY.get(zone, Gap.PROMPT)
    shown = [call for call in calls if gap not in call.gaps and Gap.PROMPT not in call.gaps]
    if not shown:
        raise NotShown(gap.value)
    return shown


class Zones(MeasureGroup):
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

    def over(self, zone: Zone, tokens: float) -> Hits:
        """Calls in which the zone is over a budget. Facts: `tokens`, `excess` and `share`."""
        sizes = self._sizes(zone)
        hits = []
        for call, size in sizes:
            if size > tokens:
                facts = {"excess": size - tokens, "share": size / (call.input_tokens or 1)}
                hits.append(Hit(call, size, (Place(call, _field(call, zone)),), facts))
        return self._hits(hits, len(sizes))

    def _sizes(self, zone: Zone) -> list[tuple[Call, int]]:
        return [(call, getattr(call.zones, zone)) for call in showing(self._calls, zone)]


def _field(call: Call, zone: Zone) -> str:
    is_in_system = zone in ("memory", "retrieved") and getattr(call.system.tally, zone)
    section = zone if zone in _HIDDEN_BY else "system" if is_in_system else "messages"
    return str(getattr(APIS[call.api].terms, section))
