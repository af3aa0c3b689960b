"""The bill of a scenario's average conversation."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ctxaudit.analysis.cache.sources import seconds_between
from ctxaudit.analysis.projection import DAY, MONTH_DAYS, Projection, daily
from ctxaudit.catalog import Catalog
from ctxaudit.engine.editing import Effect, apply
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.engine.variant import Variant, edit
from ctxaudit.planning.plans.budget import overflows
from ctxaudit.planning.plans.conversations import PlanEditor, conversations
from ctxaudit.planning.plans.scenario import Scenario
from ctxaudit.replay import Tokens, simulate
from ctxaudit.trace import Call

# The first finds the cache cold and the last warm. Some caches keep only what two have shared.
CONVERSATIONS = 3


class Traffic:
    def __init__(self, scenario: Scenario, catalog: Catalog, stuffed: int = 0) -> None:
        self._scenario, self._catalog = scenario, catalog
        self._calls = conversations(scenario, PlanEditor(catalog), CONVERSATIONS, stuffed)
        volume = scenario.calls_per_day
        self.projection = Projection("month", volume * MONTH_DAYS, daily(volume), scenario.calls)

    def run(self, variant: Variant) -> Evaluation:
        """A cold conversation and a warm one, mixed by the hit rate."""
        catalog = self._catalog
        # Markers are placed with the lifetime that pays, which is not what an application gets
        # unless it asks. The variant's own choice comes after this one, and so overrides it.
        lifetime = edit("", "set-lifetime", long=False)
        size = self._window(variant)
        window = [edit("", "set-window", tokens=size)] if size else []
        held = [lifetime, *window]
        calls, effects = apply(
            (lifetime, *variant.edits, *window), self._calls, PlanEditor(catalog)
        )
        tokens = simulate(calls, catalog, caching=variant.caching)
        length = len(calls) // CONVERSATIONS
        calls, cold, warm = calls[:length], tokens[:length], tokens[-length:]
        # Other conversations keep the fixed prefix alive through this one's pauses.
        fixed = warm[0].read
        warm = [t.reading(fixed) if c.number >= 0 else t for c, t in zip(calls, warm, strict=True)]
        rate = self.hit_rate(calls)
        mixed = [_mixed(*pair, rate) for pair in zip(cold, warm, strict=True)]
        each = {
            made: _for_one_conversation(effect)
            for made, effect in effects.items()
            if made not in held
        }
        return Evaluation(variant, each, calls, mixed, catalog, overflows=overflows(calls, catalog))

    def _window(self, variant: Variant) -> int | None:
        """The scenario's is a budget, so it holds for any model that has as much."""
        most = self._catalog.model(variant.model or self._scenario.model).window
        asked = variant.window or self._scenario.window
        return asked and min(asked, most or asked)

    def hit_rate(self, calls: Sequence[Call]) -> float:
        """Unless it is given: the chance that another conversation has kept the prefix alive."""
        scenario, cache = self._scenario, self._catalog.of(calls[-1]).cache
        if scenario.hit_rate is not None:
            return scenario.hit_rate
        if cache is None:
            return 0
        lifetime = calls[-1].lifetime or cache.lifetime
        gaps = (seconds_between(*pair) for pair in pairwise(calls))
        alive = lifetime + sum(min(gap, lifetime) for gap in gaps)
        return 1 - math.exp(-scenario.calls_per_day / scenario.calls / DAY * alive)


def _for_one_conversation(effect: Effect) -> Effect:
    changed, added, removed = (math.ceil(total / CONVERSATIONS) for total in effect[:3])
    return Effect(changed, added, removed, effect.risk)


def _mixed(cold: Tokens, warm: Tokens, rate: float) -> Tokens:
    pairs = zip(cold.amounts, warm.amounts, strict=True)
    mixed = Tokens(*(round(a + rate * (b - a)) for a, b in pairs))
    write = min(mixed.write, mixed.input - mixed.read)  # both may have been rounded up
    return mixed._replace(write=write, long_write=min(write, mixed.long_write))
