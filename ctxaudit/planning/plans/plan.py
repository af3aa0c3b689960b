"""All that a scenario comes to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxaudit.catalog import Catalog
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.engine.search import TURNS_KEPT
from ctxaudit.engine.variant import Variant, edit
from ctxaudit.errors import UsageError
from ctxaudit.planning.choices import Choices
from ctxaudit.planning.comparison import BeforeAndAfter, compare
from ctxaudit.planning.plans.budget import Budget, budget
from ctxaudit.planning.plans.scenario import Scenario
from ctxaudit.planning.plans.stuffing import Stuffing, stuffing
from ctxaudit.planning.plans.traffic import Traffic


class Strategy(NamedTuple):
    label: str  # the option that adds it
    loses: str | None
    outcome: Evaluation
    budget: Budget


@dataclass(frozen=True)
class Plan:
    """The budget, the strategies and the rest follow the first alternative."""

    scenario: Scenario
    comparison: BeforeAndAfter
    budget: Budget
    strategies: Sequence[Strategy]
    stuffing: Stuffing | None
    notes: Sequence[str]

    @property
    def outcome(self) -> Evaluation:
        return self.comparison.alternatives[0].outcome

    @property
    def estimate_at_risk(self) -> int | None:
        """The application's estimate above which the real count is over the window."""
        window, ratio = self.budget.window, self.scenario.estimate_ratio
        return int(window / ratio) if window and ratio else None


def plan(scenario: Scenario, choices: Choices, catalog: Catalog) -> Plan:
    for name in choices.model:
        if complaint := scenario.complaint_about(catalog.model(name)):
            raise UsageError(complaint)
    traffic = Traffic(scenario, catalog)
    comparison = compare(traffic.run(Variant()), traffic.run, choices, traffic.projection)
    outcome = comparison.alternatives[0].outcome
    strategies = []
    for label, variant in _strategies(scenario, outcome.variant, choices):
        other = traffic.run(variant)
        if other.tokens != outcome.tokens or other.bill != outcome.bill:
            effect = other.effects.get(variant.edits[-1]) if variant.caching else None
            strategies.append(
                Strategy(label, effect and effect.risk, other, budget(other, scenario))
            )
    notes = [*_narrowed(scenario, comparison), *comparison.notes]
    notes += _assumptions(scenario, outcome, traffic)
    lines, whole_corpus = budget(outcome, scenario), stuffing(scenario, outcome)
    return Plan(scenario, comparison, lines, strategies, whole_corpus, notes)


def _strategies(
    scenario: Scenario, variant: Variant, choices: Choices
) -> Iterator[tuple[str, Variant]]:
    """The usual settings of each option that is not yet in use."""
    kept, retrieval = TURNS_KEPT[0], scenario.retrieval
    cap = max(1, scenario.agent.result_tokens // 2)
    usual = {
        "--history": [f"{kind}:{kept}" for kind in ("window", "batch", "summary")],
        "--chunks": ["fit", f"floor:{max(1, retrieval.chunks * retrieval.chunk_tokens)}"],
        "--compact": ["abstractive"],
        "--tools": ["deferred"],
        "--tool-results": [f"cap:{cap}", f"clear:{kept}", "delegate"],
    }
    in_use = {each.label.partition(" ")[0] for each in variant.edits}
    edits = [choices.read(option, value) for option, values in usual.items() for value in values]
    edits += [edit("--ttl long", "set-lifetime", long=True)] * variant.caching
    for each in edits:
        option = each.label.partition(" ")[0]
        if option not in in_use and (retrieval.chunks or option != "--chunks"):
            yield each.label, variant.plus(each)
    yield "--cache off", Variant(variant.edits, caching=False)


def _narrowed(scenario: Scenario, comparison: BeforeAndAfter) -> Iterator[str]:
    for outcome in (each.outcome for each in comparison.alternatives):
        call, asked = outcome.own_calls[0], outcome.variant.window or scenario.window
        if asked and call.window and call.window < asked:
            yield (
                f"{call.model} has a window of {call.window:,}, which is used in place of"
                f" {asked:,}. If yours has more, set it under 'models' in ctxaudit.yaml."
            )


def _assumptions(scenario: Scenario, outcome: Evaluation, traffic: Traffic) -> Iterator[str]:
    catalog, last = outcome.catalog, outcome.own_calls[-1]
    if outcome.variant.caching and catalog.of(last).cache:
        basis = "if they arrive at random" if scenario.hit_rate is None else "as given"
        rate = traffic.hit_rate(outcome.calls)
        yield f"{rate:.0%} of conversations start with the fixed prefix cached, {basis}."
    if scenario.sample:
        yield f"Sizes that the scenario leaves out are those of {scenario.sample}."
    if outcome.variant.model:
        yield "The scenario's sizes are used for every model, whatever its tokenizer."
    if not outcome.unpriced:
        yield f"Prices are as on {catalog.price_date}. A month is 30 days."
        if catalog.has_peak_prices(last.model):
            yield f"{last.model} costs more at peak hours. These are its off-peak prices."
