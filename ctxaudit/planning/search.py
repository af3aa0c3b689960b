"""Looks for the cheapest variant that fits the window, a step at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxaudit.planning.choices import Choices, cache_edits
from ctxaudit.planning.outcome import Outcome, Run
from ctxaudit.planning.variant import Edit, edit

REPEATS = "drop-duplicate-chunks", "drop-repeats"
# The cheapest history is none at all, so fewer turns are tried only while calls overflow.
TURNS_KEPT = 5, 2, 1
# The share of the bill that a step must save: more, where it loses something.
WORTH_MAKING = 0.002
WORTH_A_LOSS = 0.02


class Step(NamedTuple):
    edit: Edit
    saving: int | None  # beyond that of the steps before it
    outcome: Outcome


def cheapest(start: Outcome, run: Run, choices: Choices) -> list[Step]:
    """The safe changes come first, so that none of their saving is put down to a lossy one."""
    steps: list[Step] = []

    def latest() -> Outcome:
        return steps[-1].outcome if steps else start

    def take_best(edits: Iterable[Edit]) -> None:
        now = latest()
        tried = [(each, run(now.variant.plus(each))) for each in edits]
        options = [Step(each, outcome.saving_over(now), outcome) for each, outcome in tried]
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
    for turns in () if choices.history else TURNS_KEPT:
        del steps[safe:]
        take_best(_histories(choices, turns))
        if not latest().overflows:
            break
    if latest() is not base:
        take_safe()
    return steps


def _histories(choices: Choices, turns: int) -> Sequence[Edit]:
    """Each keeps at least that many turns. Cutting less often can cost less, given a cache."""
    values = f"batch:{turns}", f"batch:{2 * turns}", f"window:{turns}", f"summary:{turns}"
    return [choices.read("--history", value) for value in values]


def _improves(step: Step, now: Outcome) -> bool:
    if step.outcome.overflows != now.overflows:
        return (step.outcome.overflows or 0) < (now.overflows or 0)
    worth = WORTH_A_LOSS if step.edit.remedy.change.loses else WORTH_MAKING
    return (step.saving or 0) > worth * (now.bill.cost or 0)


def _rank(step: Step) -> tuple[int, int]:
    return step.outcome.overflows or 0, -(step.saving or 0)
