"""A log, replayed under changes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.notes import notes
from ctxaudit.analysis.projection import project
from ctxaudit.engine import Variant, evaluate
from ctxaudit.fixing import Requests, plan_fix
from ctxaudit.planning.choices import Choices
from ctxaudit.planning.comparison import BeforeAndAfter, compare
from ctxaudit.planning.unforeseen import unforeseen
from ctxaudit.replay import Replay
from ctxaudit.trace import Gap, Trace


class Graded(NamedTuple):
    """The answers that the log marks as correct or not."""

    answers: int
    correct: int
    cost_per_correct: int | None  # of the whole conversations that they are in


@dataclass(frozen=True)
class WhatIf:
    trace: Trace
    comparison: BeforeAndAfter
    graded: Graded | None
    warnings: list[str]  # what may make the real bill differ


def whatif(log: Log, requests: Requests, choices: Choices) -> WhatIf:
    fix = plan_fix(log, requests, unsafe=choices.unsafe) if choices.fix else None
    run, fixes = partial(evaluate, log), fix.evaluation.variant.edits if fix else ()
    comparison = compare(run(Variant()), run, choices, project(log.replay), fixes)
    left = [f"--fix leaves {each.rule}: {each.reason}" for each in fix.left] if fix else []
    caveats = [*_caveats(comparison), *dict.fromkeys(left), *comparison.notes, *notes(log.replay)]
    before, afters = comparison.before, (each.outcome for each in comparison.alternatives)
    warnings = [warning for after in afters for warning in unforeseen(before, after)]
    return WhatIf(log.trace, replace(comparison, notes=caveats), _graded(log.replay), warnings)


def _graded(replay: Replay) -> Graded | None:
    calls = replay.trace.reported
    graded = [call for call in calls if call.correct is not None]
    if not graded:
        return None
    sessions, correct = {call.session for call in graded}, sum(bool(c.correct) for c in graded)
    bill = replay.bill_of([call for call in calls if call.session in sessions])
    cost = None if bill.cost is None or bill.unpriced or not correct else bill.cost // correct
    return Graded(len(graded), correct, cost)


def _caveats(comparison: BeforeAndAfter) -> Iterator[str]:
    before, catalog = comparison.before, comparison.before.catalog
    afters = [each.outcome for each in comparison.alternatives if each.outcome is not before]
    shown = [call for call in before.calls if Gap.PROMPT not in call.gaps]
    if afters and (blind := len(before.calls) - len(shown)):
        yield (
            f"The log has usage and no prompt for {blind:,} of {len(before.calls):,} calls."
            " They can only be repriced, with the token counts and cache hits that were logged."
        )
    switched = {after.variant.model: after for after in afters if after.variant.model and shown}
    if not switched:
        return
    estimated = [
        name
        for name, after in switched.items()
        if not all(call.counted.exact or Gap.PROMPT in call.gaps for call in after.own_calls)
    ]
    how = f" (an estimate for {', '.join(estimated)})" if estimated else ""
    yield f"Prompts are counted again{how}, and replies are taken to say the same."
    logged = {catalog.of(call).cache_family for call in shown if call.usage}
    families = {name: catalog.model(name).cache_family for name in switched}
    unlike = [name for name, family in families.items() if family and logged - {family}]
    if unlike and afters[0].variant.caching:
        yield f"Logged hits do not carry over to {', '.join(unlike)}: its cache is simulated."
