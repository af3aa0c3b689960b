"""Finds the saved results that hold for some calls: the same prompt, on the same model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ctxaudit.analysis.log import Log
from ctxaudit.assembly.prompts import UNTEMPLATED
from ctxaudit.assembly.sentences import own_text, sentences
from ctxaudit.trace import Call, digest

if TYPE_CHECKING:
    from ctxaudit.analysis.measured.file import SavedCurve, SavedLength, SavedResults, SavedVerdict

# Another capture of an unchanged prompt may differ in this share of its sketch.
_SKETCH_NOISE = 0.1
_SKETCH_SIZE, _SKETCHED_CALLS = 64, 40
_NUMBER = re.compile(r"\d+")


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


def sketch_of(log: Log, prompt: str) -> tuple[int, ...]:
    """Hashes of the sentences and tools that most of a prompt's calls have. Ids outlast edits."""
    calls = log.prompts[prompt]
    sample = calls[:: -(-len(calls) // _SKETCHED_CALLS)]
    seen = Counter(mark for call in sample for mark in set(_marks(call)))
    fixed = (mark for mark, count in seen.items() if 2 * count > len(sample))
    return tuple(sorted(fixed)[:_SKETCH_SIZE])


def _marks(call: Call) -> Iterator[int]:
    yield from (digest(tool.name) for tool in call.tools)
    for block in (*call.system, *(link.block for link in call.messages.user_turn())):
        said = (_NUMBER.sub("0", sentence.strip()) for sentence in sentences(own_text(block)))
        yield from map(digest, filter(None, said))


def _holds(entry: "SavedVerdict | SavedCurve", calls: Sequence[Call], log: Log) -> bool:
    if entry.prompt != calls[0].prompt:
        return False
    then, now = set(entry.sketch), set(log.derived(sketch_of, entry.prompt))
    if not then and entry.prompt == UNTEMPLATED.id:  # any application's calls may have that name
        return False
    is_unedited = len(then & now) >= (1 - _SKETCH_NOISE) * max(len(then), len(now))
    return is_unedited and all(log.catalog.of(call).name == entry.model for call in calls)
