"""`--grader`, read into a grader."""

from collections.abc import Sequence

from ctxaudit.errors import UsageError, did_you_mean
from ctxaudit.experiments.grading.graders import (
    Agreement,
    Automatic,
    Expected,
    OwnFunction,
    SameTool,
    ValidJson,
)
from ctxaudit.experiments.grading.interface import Grader
from ctxaudit.experiments.grading.judge import Judge
from ctxaudit.experiments.lab import Lab
from ctxaudit.trace import Call

_PLAIN = {kind.name: kind for kind in (Expected, Agreement, SameTool, ValidJson)}
NAMES = Automatic.name, *_PLAIN, Judge.name


def grader_for(name: str, lab: Lab, judge_model: str | None = None) -> Grader:
    if judge_model and name != Judge.name:
        raise UsageError("--judge-model has no meaning without --grader judge.")
    if name == Automatic.name:
        return automatic(lab.calls)
    if name == Judge.name:
        return Judge(lab, judge_model)
    if name in _PLAIN:
        return _PLAIN[name]()
    if ".py:" not in name:
        forms = f"{', '.join(NAMES)} or FILE.py:FUNCTION"
        raise UsageError(f"--grader takes {forms}, not {name!r}.{did_you_mean(name, NAMES)}")
    own = OwnFunction(name)
    if not lab.is_dry:
        own.load()
    return own


def automatic(calls: Sequence[Call]) -> Grader:
    known = sum(bool(call.expected) for call in calls)
    return Expected() if known == len(calls) else Automatic() if known else Agreement()
