"""Finds the saved results that hold for some calls: the same prompt, on the same model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call

if TYPE_CHECKING:
    from ctxaudit.analysis.measured.file import SavedCurve, SavedLength, SavedResults, SavedVerdict

# Another capture of an unchanged prompt may differ in this share of its sketch.
_SKETCH_NOISE = 0.2


def saved_results(log: Log) -> "SavedResults | None":
    if not (path := log.catalog.settings.results):
        return None
    from ctxaudit.analysis.measured.file import SavedResults  # few scans need pydantic's models

    return SavedResults.read(path)


def verdicts_for(calls: Sequence[Call], log: Log) -> list["SavedVerdict"]:
    saved = log.derived(saved_results)
    return [each for each in saved.verdicts if _holds(each, calls, log)] if saved else []


def curve_for(calls: Sequence[Call], log: Log) -> "SavedCurve | None":
    saved = log.derived(saved_results)
    return (
        next((each for each in saved.curves if _holds(each, calls, log)), None) if saved else None
    )


def length_for(call: Call, log: Log) -> "SavedLength | None":
    saved, model = log.derived(saved_results), log.catalog.of(call).name
    return next((each for each in saved.lengths if each.model == model), None) if saved else None


def sketch_of(prompt: str, log: Log) -> tuple[int, ...]:
    known = log.trace.prompts.get(prompt)
    return known.sketch if known else ()


def _holds(entry: "SavedVerdict | SavedCurve", calls: Sequence[Call], log: Log) -> bool:
    if entry.prompt != calls[0].prompt:
        return False
    then, now = set(entry.sketch), set(sketch_of(entry.prompt, log))
    is_unedited = len(then & now) >= (1 - _SKETCH_NOISE) * max(len(then), len(now))
    return is_unedited and all(log.catalog.of(call).name == entry.model for call in calls)
