"""Does a change hurt the answers? Named changes, or a search for the cheapest that does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ctxaudit.engine import Variant, evaluate
from ctxaudit.engine.search import WORTH_A_LOSS
from ctxaudit.experiments import trials
from ctxaudit.experiments.arms import Arm
from ctxaudit.experiments.grading.interface import Grader
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.verdict import Conclusion, conclude
from ctxaudit.trace import Call, by_session, digest, grouped

SEARCH_SHARE = 3  # one session in so many is searched on, and the others confirm


@dataclass(frozen=True)
class Verification:
    grader: Grader
    margin: float
    arms: Sequence[Conclusion]  # after a search: the last step confirmed, and the first not
    tried: Sequence[tuple[Conclusion, bool]] | None = None  # by a search, and whether it was kept


def verify(lab: Lab, grader: Grader, arms: Sequence[Arm], margin: float) -> Verification:
    done = trials.run(lab, grader, arms, _suited(lab, grader), lab.sampling.size)
    if not any(trial.bodies for trial in done):
        raise lab.nothing_to_send("the changes leave every request that can be sent as it is.")
    if not any(trial.pairs for trial in done):
        raise lab.nothing_came_back()
    return Verification(grader, margin, [conclude(trial, margin) for trial in done])


def best(lab: Lab, grader: Grader, candidates: Sequence[Arm], margin: float) -> Verification:
    """Of each kind of change, keeps the cheapest that passes beside those already kept.

    The search only screens. Sessions that it never saw then test its steps in order, up to the
    first that is not `safe`, so trying many plans does not make a false `safe` more likely.
    """
    searched, held_back = _split(_suited(lab, grader), lab.sampling.seed)
    saving = cache(lambda variant: _saving(lab, variant))
    useful = [arm for arm in candidates if saving(arm.variant) > WORTH_A_LOSS]
    useful.sort(key=lambda arm: -saving(arm.variant))
    plan, tried = Arm("", Variant()), []
    for ladder in grouped(useful, _kind).values():
        for arm in ladder:
            joint = Arm(f"{plan.label} {arm.label}".strip(), plan.variant.plus(*arm.variant.edits))
            if saving(joint.variant) <= saving(plan.variant) + WORTH_A_LOSS:
                continue
            [trial] = trials.run(lab, grader, [joint], searched, -(-lab.sampling.size // 2))
            if lab.is_dry:
                continue
            screened = conclude(trial, margin)
            tried.append((screened, _is_promising(screened)))
            if _is_promising(screened):
                plan = joint
                break
    if tried and not any(screened.pairs for screened, _ in tried):
        raise lab.nothing_came_back()
    if lab.is_dry:
        lab.note("This counts every plan being tried. A search mostly stops sooner.")
    kept = useful[-1:] if lab.is_dry else [each.trial.arm for each, is_kept in tried if is_kept]
    confirmed: list[Conclusion] = []
    for arm in kept:
        [trial] = trials.run(lab, grader, [arm], held_back, lab.sampling.size)
        conclusion = conclude(trial, margin)
        if lab.is_dry or conclusion.verdict != "safe":
            return Verification(grader, margin, [*confirmed, conclusion], tried)
        confirmed = [conclusion]
    return Verification(grader, margin, confirmed, tried)


def _suited(lab: Lab, grader: Grader) -> list[Call]:
    for call in lab.calls:
        if not grader.suits(call):
            lab.leave_out(call, f"they have no {grader.needs}")
    if not (calls := list(filter(grader.suits, lab.calls))):
        raise lab.nothing_to_send(f"--grader {grader.name} can grade no call of this log.")
    return calls


def _split(calls: Sequence[Call], seed: int) -> tuple[list[Call], list[Call]]:
    sessions = sorted(by_session(calls), key=lambda session: digest(str(seed), session))
    searched = set(sessions[::SEARCH_SHARE])
    parts = grouped(calls, lambda call: call.session in searched)
    return parts[True], parts.get(False, [])


def _saving(lab: Lab, variant: Variant) -> float:
    """As a share of the bill, or of the input where there is no price."""
    evaluation, before = evaluate(lab.log, variant), lab.log.replay.bill
    if evaluation.saving is not None and before.cost:
        return evaluation.saving / before.cost
    return 1 - evaluation.bill.input / max(1, before.input)


def _kind(arm: Arm) -> str:
    """The values of one flag, or of one named change, are alternatives."""
    flag, _, value = arm.label.partition(" ")
    return value.partition(":")[0] if flag == "--change" else flag


def _is_promising(screened: Conclusion) -> bool:
    is_sound = screened.graded and screened.verdict != "harmful" and not screened.doubts
    return bool(is_sound) and screened.difference.mean >= -screened.bar / 2
