"""Sends calls as they were and as each arm changes them, and grades the pairs."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from ctxaudit.changes.side_calls import AuthoringEditor
from ctxaudit.engine import Evaluation, evaluate
from ctxaudit.engine.editing import apply
from ctxaudit.engine.evaluate import editor_for
from ctxaudit.experiments.arms import Arm
from ctxaudit.experiments.grading.interface import NONSENSE, Control, Grader, Scores, Ungraded
from ctxaudit.experiments.lab import Bodies, Lab
from ctxaudit.experiments.sending.answer import Answer, Fate
from ctxaudit.experiments.writing import Author
from ctxaudit.fixing.choice import as_sent
from ctxaudit.trace import Call

JUDGED_DECOYS = 8  # for a grader whose every grade is paid for


@dataclass(frozen=True)
class ReplyPair:
    control: Control
    reply: Answer  # to the changed request
    scores: Scores | None = None
    problem: str = ""  # why there are none

    @property
    def call(self) -> Call:
        return self.control.call


@dataclass
class ArmRun:
    """One arm, and what came of it."""

    arm: Arm
    grader: Grader
    evaluation: Evaluation
    touched: Sequence[Call]  # all that could be sampled
    bodies: dict[int, Bodies]  # of the sample
    removed: int  # calls that it does away with
    pairs: list[ReplyPair] = field(default_factory=list)
    sensitivity: float = 0  # the loss that the grader gives to replies that are sure to be wrong


def run(
    lab: Lab, grader: Grader, arms: Sequence[Arm], pool: Sequence[Call], size: int
) -> list[ArmRun]:
    """Each arm on the first calls of the pool that it touches. The arms share their controls."""
    author = Author(lab)
    trials = [_planned(lab, author, grader, arm, pool, size) for arm in arms]
    sample = [call for call in pool if any(call.number in trial.bodies for trial in trials)]
    decoys = {call.number for call in sample[:JUDGED_DECOYS]} if grader.asks_model else ()

    def pairs_of(call: Call) -> list[tuple[ArmRun, ReplyPair]]:
        own = [
            (trial, trial.bodies[call.number]) for trial in trials if call.number in trial.bodies
        ]
        if not (control := lab.control(call, own[0][1].before, grader)):
            return []
        if call.number in decoys:  # now, in case the budget runs out
            _decoy_loss(grader, control, NONSENSE)
        return [(trial, _pair(lab, author, grader, control, bodies)) for trial, bodies in own]

    for pairs in lab.sender.each(pairs_of, sample):
        for trial, pair in pairs:
            trial.pairs.append(pair)
    for trial in () if lab.is_dry else trials:
        graded = [pair for pair in trial.pairs if pair.scores]
        known = [pair for t in trials for pair in t.pairs if pair.call.number in decoys]
        trial.sensitivity = _sensitivity(grader, known if grader.asks_model else graded)
    return trials


def _at_risk(lab: Lab, evaluation: Evaluation, pool: Sequence[Call]) -> list[Call]:
    """The calls that change. Where a risky edit reaches only some of a prompt's, those alone: a
    cache marker on all the others would water its loss down.
    """
    touched, effects = _touched(evaluation.calls, pool), evaluation.effects
    risky = [each for each in effects if effects[each].risk]
    if len(risky) in (0, len(effects)):
        return touched
    reached = _touched(apply(risky, lab.log.trace.calls, editor_for(lab.log)).calls, touched)
    numbers, prompts = {call.number for call in reached}, {call.prompt for call in reached}
    return [call for call in touched if call.number in numbers or call.prompt not in prompts]


def _touched(calls: Sequence[Call], pool: Sequence[Call]) -> list[Call]:
    changed = {call.number: call for call in calls}
    return [call for call in pool if _sent(changed.get(call.number, call)) != _sent(call)]


def _sent(call: Call) -> tuple[object, ...]:
    """A batch holds the same requests."""
    return call.model, *as_sent(call._replace(options=call.options._replace(tier=None)))


def _planned(
    lab: Lab, author: Author, grader: Grader, arm: Arm, pool: Sequence[Call], size: int
) -> ArmRun:
    log = lab.log
    evaluation = evaluate(log, arm.variant)
    touched, changed = _at_risk(lab, evaluation, pool), evaluation.calls
    if any(call.number < 0 for call in changed):  # it adds calls, in which a model writes
        lab.note("A saving counts the calls that write summaries. A call as billed does not.")
        editor = AuthoringEditor(log, author.mark)
        changed = apply(arm.variant.edits, log.trace.calls, editor).calls
    by_number = {call.number: call for call in changed}
    sample = [by_number[call.number] for call in islice(touched, size)]
    bodies = {}
    for number, found in lab.bodies(sample).items():
        if any(block.deferred for block in found.changed.tools):
            lab.leave_out(found.changed, "deferred tools need a search, which is a hosted tool")
        elif json.dumps(found.before) != json.dumps(found.after):
            bodies[number] = found
    removed = len(log.trace.calls) - len(evaluation.own_calls)
    return ArmRun(arm, grader, evaluation, touched, bodies, removed)


def _pair(lab: Lab, author: Author, grader: Grader, control: Control, bodies: Bodies) -> ReplyPair:
    old, new, reply = control.call, bodies.changed, Answer(fate=Fate.FAILED)
    try:
        # A request for another model stays in its own wire format.
        call = new._replace(api=old.api, reply=old.reply, usage=old.usage)
        model = None if new.model == old.model else new.model
        reply = lab.send(call, author.filled(bodies.after), model=model)
        if reply.fate is Fate.FAILED:
            raise Ungraded(f"the changed request got no reply ({reply.error})")
        if lab.is_dry and not grader.asks_model:
            return ReplyPair(control, reply)
        return ReplyPair(control, reply, grader.grade(control, reply))  # a rejection says nothing
    except Ungraded as problem:
        return ReplyPair(control, reply, problem=str(problem))


def _sensitivity(grader: Grader, pairs: Sequence[ReplyPair]) -> float:
    controls = [pair.control for pair in pairs]
    strays = [control.reply for control in [*controls[1:], *controls[:1]]]
    losses = [_decoy_loss(grader, *each) for each in zip(controls, strays, strict=True)]
    return sum(losses) / len(losses) if losses else 0


def _decoy_loss(grader: Grader, control: Control, stray: Answer) -> float:
    with suppress(Ungraded):
        if scores := grader.grade_decoy(control, stray):
            return -scores.difference
    return 0
