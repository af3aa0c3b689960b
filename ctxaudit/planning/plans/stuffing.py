"""Retrieving from a corpus, against sending all of it in the system prompt."""

from bisect import bisect_left
from dataclasses import dataclass, replace

from ctxaudit.catalog import PICODOLLARS
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.planning.plans.budget import budget
from ctxaudit.planning.plans.scenario import PlannedRetrieval, Scenario
from ctxaudit.planning.plans.traffic import Traffic

CORPUS_SIZES = range(0, 10_000_001, 100)  # among which the break-even is looked for


@dataclass(frozen=True)
class Stuffing:
    """Money is picodollars a month."""

    retrieval_cost: int  # the index included
    stuffing_cost: int | None  # of the scenario's corpus, if it gives one
    largest_corpus: int | None  # that fits the window on every call
    break_even: int | None  # the corpus from which retrieval costs less; None if it never does


def stuffing(scenario: Scenario, retrieving: Evaluation) -> Stuffing | None:
    """None without retrieval or a price."""
    retrieval, catalog = scenario.retrieval, retrieving.catalog
    if not retrieval.chunks or retrieving.unpriced:
        return None
    bare = replace(scenario, retrieval=PlannedRetrieval())
    empty = Traffic(bare, catalog)
    free = budget(empty.run(retrieving.variant), bare).fullest.free

    def monthly(outcome: Evaluation) -> int:
        return empty.projection.of(outcome.bill.cost) or 0

    def stuffed(tokens: int) -> int:
        return monthly(Traffic(bare, catalog, tokens).run(retrieving.variant))

    cost = monthly(retrieving) + round(retrieval.index_usd_per_month * PICODOLLARS)
    found = bisect_left(CORPUS_SIZES, cost, key=stuffed)
    whole = stuffed(retrieval.corpus_tokens) if retrieval.corpus_tokens else None
    return Stuffing(cost, whole, free and max(0, free), next(iter(CORPUS_SIZES[found:]), None))
