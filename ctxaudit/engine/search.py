"""Looks for the cheapest variant that fits the window, a step at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxaudit.engine.evaluation import Evaluation, Run
from ctxaudit.engine.variant import REPRICINGS, Edit, Variant, edit

CACHE_CHANGES = (
    *("pin-settings", "move-instructions", "stabilize-tools", "append-only"),
    *("place-markers", "hoist-fixed-text"),
)
REPEATS = "drop-duplicate-chunks", "drop-repeats"
# The cheapest history is none at all, so fewer turns are tried only while calls overflow.
TURNS_KEPT = 5, 2, 1
# The share of the bill that a step must save: more, where it loses something.
WORTH_MAKING = 0.002
WORTH_A_LOSS = 0.02


class SearchStep(NamedTuple):
    edit: Edit
    saving: int | None  # beyond that of the steps before it
    outcome: Evaluation

    @property
    def risk(self) -> str | None:
        effect = self.outcome.effects.get(self.edit)
        return effect and effect.risk


def cheapest(
    start: Evaluation, run: Run, histories: Callable[[int], Sequence[Edit]]
) -> list[SearchStep]:
    """The safe changes come first, so that none of their saving is put down to a lossy one.

    `histories` gives the ways to keep a number of turns.
    """
    steps: list[SearchStep] = []

    def latest() -> Evaluation:
        return steps[-1].outcome if steps else start

    def take_best(edits: Iterable[Edit]) -> None:
        now = latest()
        tried = [(each, run(now.variant.plus(each))) for each in edits]
        options = [SearchStep(each, outcome.saving_over(now), outcome) for each, outcome in tried]
        if better := [step for step in options if _improves(step, now)]:
            steps.append(min(better, key=_rank))

    def take_safe() -> None:
        variant = latest().variant
        offered = [replace(edit(name, name), optional=True) for name in REPEATS]
        offered += cache_edits(variant) if variant.caching else []
        for each in offered:
            if not variant.has(each.name):
                take_best([each])

    take_safe()
    safe, base = len(steps), latest()
    for turns in () if start.variant.has("history-") else TURNS_KEPT:
        del steps[safe:]
        take_best(histories(turns))
        if not latest().overflows:
            break
    if latest() is not base:
        take_safe()
    return steps


def cache_edits(variant: Variant) -> list[Edit]:
    """The changes that may help the cache, and that leave the variant's own in force."""
    # Sending history as it was first sent would put back what those changes take out.
    trims = any(e.remedy.change.loses and e.name not in REPRICINGS for e in variant.edits)
    edits = [edit(name, name) for name in CACHE_CHANGES if not (trims and name == "append-only")]
    if not variant.has("set-lifetime"):
        edits += [edit(f"--ttl {t}", "set-lifetime", long=t == "long") for t in ("short", "long")]
    return [replace(each, optional=True) for each in edits]


def _improves(step: SearchStep, now: Evaluation) -> bool:
    if step.outcome.overflows != now.overflows:
        return (step.outcome.overflows or 0) < (now.overflows or 0)
    worth = WORTH_A_LOSS if step.risk else WORTH_MAKING
    return (step.saving or 0) > worth * (now.bill.cost or 0)


def _rank(step: SearchStep) -> tuple[int, int]:
    return step.outcome.overflows or 0, -(step.saving or 0)
