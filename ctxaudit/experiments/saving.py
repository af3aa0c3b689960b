"""Results as `--save` keeps them: for one prompt on one model, since they hold for no other."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from ctxaudit.analysis.measured.file import (
    SavedCurve,
    SavedLength,
    SavedResults,
    SavedVerdict,
)
from ctxaudit.analysis.measured.lookup import sketch_of
from ctxaudit.engine.verified import saved_changes
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.probes.arranging import Marksheet
from ctxaudit.experiments.probes.needle import NeedleGrid
from ctxaudit.experiments.probes.position import PositionCurve
from ctxaudit.experiments.verdict import Conclusion
from ctxaudit.experiments.verify import Verification
from ctxaudit.trace import Call, grouped


def saved_verdicts(lab: Lab, result: Verification) -> SavedResults:
    return SavedResults(verdicts=[v for arm in result.arms for v in _verdicts(lab, arm, result)])


def saved_curves(lab: Lab, curve: PositionCurve) -> SavedResults:
    curves = []
    for marks in grouped(curve.sheet.marks, lambda each: _subject(lab, each.call)).values():
        own = PositionCurve(Marksheet(marks), curve.places, curve.chunks)
        curves.append(
            SavedCurve(
                **_about(lab, marks[0].call),
                calls=len(marks),
                scores={place: score.mean for place, score in own.scores.items()},
                chunks=own.chunks,
                gap=own.gap.mean,
                order_matters=own.order_matters if own.is_settled else None,
            )
        )
    return SavedResults(curves=curves)


def saved_length(lab: Lab, grid: NeedleGrid) -> SavedResults:
    length = SavedLength(
        model=lab.log.catalog.model(grid.model).name,
        date=date.today(),
        effective_length=grid.effective_length,
        falls_off=grid.falls_off,
    )
    return SavedResults(lengths=[length])


def _verdicts(lab: Lab, arm: Conclusion, result: Verification) -> Iterator[SavedVerdict]:
    effects = arm.trial.evaluation.effects
    for part in arm.parts(lambda pair: _subject(lab, pair.call)):
        call = part.pairs[0].call
        edits = [e for e in effects if effects[e].changed and e.prompt in (None, call.prompt)]
        is_doubted = part.verdict == "safe" and any(
            each.difference.high < 0 for each in part.by_length
        )
        if any(each.numbers is not None for each in edits):
            lab.note(f"No result is saved for {call.prompt}: only some of its calls are changed.")
        elif part.graded:
            yield SavedVerdict(
                **_about(lab, call),
                **part.difference._asdict(),
                calls=part.summary.calls,
                changes=saved_changes(each.remedy for each in edits),
                verdict="inconclusive" if is_doubted else part.verdict,
                margin=result.margin,
                grader=result.grader.name,
            )


def _subject(lab: Lab, call: Call) -> str:
    return f"{call.prompt} on {_model(lab, call)}"


def _model(lab: Lab, call: Call) -> str:
    return lab.log.catalog.of(call._replace(model=lab.model_for(call))).name


def _about(lab: Lab, call: Call) -> dict[str, Any]:
    sketch = sketch_of(lab.log, call.prompt)
    return {
        "prompt": call.prompt,
        "sketch": sketch,
        "model": _model(lab, call),
        "date": date.today(),
    }
