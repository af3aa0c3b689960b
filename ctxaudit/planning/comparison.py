"""Traffic as it is, beside the same traffic under each variant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ctxaudit.analysis.projection import Projection
from ctxaudit.changes.model import gains_markers
from ctxaudit.changes.retrieval.wording import RATIOS
from ctxaudit.engine.evaluation import Evaluation, Run
from ctxaudit.engine.search import SearchStep, cheapest
from ctxaudit.engine.signatures import CAUTION, breaks_signature
from ctxaudit.engine.variant import Edit, Variant
from ctxaudit.planning.choices import Choices
from ctxaudit.replay import dollars
from ctxaudit.trace import Gap


@dataclass(frozen=True)
class Alternative:
    outcome: Evaluation
    cost: int | None
    saving: int | None
    payback: float | None  # what the added calls save, over what they cost
    steps: Sequence[SearchStep] | None  # of the search, if there was one


@dataclass(frozen=True)
class BeforeAndAfter:
    before: Evaluation
    alternatives: Sequence[Alternative]  # one for each model
    projection: Projection
    notes: Sequence[str]

    def projected(self, outcome: Evaluation, amount: int | None) -> float | None:
        """In dollars. Another model may price calls that had no price before."""
        return dollars(self.projection.over(outcome.billed).of(amount))


def compare(
    before: Evaluation,
    run: Run,
    choices: Choices,
    projection: Projection,
    fixes: Sequence[Edit] = (),
) -> BeforeAndAfter:
    variants = choices.variants(before.catalog, fixes)
    window = Variant(tuple(each for each in variants[0].edits if each.name == "set-window"))
    if window.edits and (choices.best or variants[0] != window):
        # Beside other changes the window is what they are judged by, so it holds on both sides.
        before = replace(before, overflows=run(window).overflows)
    alternatives = [_alternative(before, run, variant, choices) for variant in variants]
    own = [note for each in alternatives for note in _assumptions(before, each.outcome)]
    return BeforeAndAfter(before, alternatives, projection, list(dict.fromkeys(own)))


def _alternative(before: Evaluation, run: Run, variant: Variant, choices: Choices) -> Alternative:
    outcome = before if variant == before.variant else run(variant)
    if any(each.optional for each in outcome.effects):
        # Each paid in a replay of one prompt, which is not yet a saving on the whole bill.
        plain = run(variant.without(each for each in variant.edits if each.optional))
        outcome = plain if (outcome.saving_over(plain) or 0) < 0 else outcome
    steps = cheapest(outcome, run, choices.histories) if choices.best else None
    outcome = steps[-1].outcome if steps else outcome
    cost, saving = outcome.cost_beside(before), outcome.saving_over(before)
    return Alternative(outcome, cost, saving, _payback(outcome, run), steps)


def _payback(outcome: Evaluation, run: Run) -> float | None:
    if not outcome.added_cost:
        return None
    adding = (each for each, effect in outcome.effects.items() if effect.added)
    saving = outcome.saving_over(run(outcome.variant.without(adding)))
    return None if saving is None else 1 + saving / outcome.added_cost


def assumed_ratio(each: Edit) -> float | None:
    """Tokens read to tokens written, for a change in which a model shortens text."""
    params, accepted = each.remedy.params, each.remedy.change.params
    if "ratio" not in accepted or "summary_tokens" in params:
        return None
    return float(params.get("ratio") or accepted["ratio"].default or RATIOS[params["method"]])


def _assumptions(before: Evaluation, after: Evaluation) -> Iterator[str]:
    catalog, name = after.catalog, after.variant.model
    if name:
        new = catalog.model(name)
        olds = {catalog.of(call) for call in before.calls if Gap.PROMPT not in call.gaps}
        if after.variant.caching and any(gains_markers(old, new) for old in olds):
            is_long = any(tokens.long_write for tokens in after.tokens)
            how = ", with the longer lifetime" if is_long else ""
            yield f"{name} caches only what is marked, so cache markers are placed for it{how}."
        if new.cache is None and any(old.cache for old in olds):
            yield f"No prompt cache is known for {name}."
    if any(each.name == "set-lifetime" for each in after.effects):
        for model in sorted({catalog.of(call) for call in after.own_calls}, key=lambda m: m.name):
            if model.cache and model.cache.long_lifetime:
                short, long = model.cache.lifetime / 60, model.cache.long_lifetime / 3600
                yield f"On {model.name}, a short lifetime is {short:g} min and a long {long:g} h."
            else:
                yield f"{model.name} offers no choice of cache lifetime."
    logged = {call.number: call for call in before.own_calls}
    if any(breaks_signature(logged[call.number], call, catalog) for call in after.own_calls):
        yield CAUTION
    tier = " for batches" if after.variant.has("use-batch") else ""
    for unpriced in sorted(after.unpriced - before.unpriced):
        yield f"No price{tier} is known for {unpriced}, so that cost is unknown."
    for unpriced in sorted(before.unpriced):
        yield f"No price is known for {unpriced}: its calls are left out of the costs."
