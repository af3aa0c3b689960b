"""A log, replayed under changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.analysis.budget.fit import fit, is_refused
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.notes import notes
from ctxaudit.analysis.projection import project
from ctxaudit.catalog import Catalog
from ctxaudit.changes import Editor
from ctxaudit.planning.choices import Choices
from ctxaudit.planning.comparison import Comparison, compare
from ctxaudit.planning.outcome import Outcome
from ctxaudit.planning.variant import REPRICINGS, Changed, Variant, apply
from ctxaudit.replay import Replay, rebill
from ctxaudit.trace import Call, Gap, Trace


class Graded(NamedTuple):
    """The answers that the log marks as correct or not."""

    answers: int
    correct: int
    cost_per_correct: int | None  # of the whole conversations that they are in


@dataclass(frozen=True)
class WhatIf:
    trace: Trace
    comparison: Comparison
    graded: Graded | None


def whatif(trace: Trace, choices: Choices, catalog: Catalog) -> WhatIf:
    replay = Replay(trace, catalog)
    run, projection = _Replayer(replay).run, project(replay)
    comparison = compare(run(Variant()), run, choices, projection, list(notes(replay)))
    caveats = [*_caveats(comparison), *comparison.notes]
    return WhatIf(trace, replace(comparison, notes=caveats), _graded(replay))


class _Replayer:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._log = replay, Log(replay)
        # A search makes many runs on one model, and counting again is the slow part of each.
        self._moved = lru_cache(1)(lambda edits: self._apply(Variant(edits), replay.trace.calls))

    def _apply(self, variant: Variant, calls: Sequence[Call]) -> Changed:
        return apply(variant, calls, Editor(self._replay.catalog, self._replay.trace.tokenizer))

    def run(self, variant: Variant) -> Outcome:
        replay, catalog = self._replay, self._replay.catalog
        first = tuple(each for each in variant.edits if each.name in REPRICINGS)
        moved = self._moved(first)
        calls, effects = self._apply(variant.without(first), moved.calls)
        effects = moved.effects | effects
        tokens = replay.billed
        if variant != Variant():
            tokens = rebill(calls, replay, replay.simulated, caching=variant.caching)
        return Outcome(variant, effects, calls, tokens, self._overflows(calls), catalog)

    def _overflows(self, calls: Sequence[Call]) -> int | None:
        known = [over for over in map(self._is_over, calls) if over is not None]
        return sum(known) if known else None

    def _is_over(self, call: Call) -> bool | None:
        old = self._replay.trace.calls[call.number] if call.number >= 0 else call
        in_place = call.number >= 0 and (old.model, old.window) == (call.model, call.window)
        was_answered = (old.reply or old.usage) and not old.rejected
        if in_place and is_refused(old):
            # The provider's own numbers, less what the changes took out.
            found, removed = fit(old, self._log), old.input_tokens - call.input_tokens
            if not (found and removed):
                return True
            return found._replace(input=found.input - removed).use > 1
        found = fit(call._replace(reply=None) if call.rejected else call, self._log)
        if not found:
            return None
        if in_place and was_answered and call.input_tokens <= old.input_tokens:
            return False
        if self._replay.catalog.of(call).clamps_output:
            found = found._replace(limit=call.reply_tokens)
        return found.use > 1


def _graded(replay: Replay) -> Graded | None:
    calls = replay.trace.calls
    graded = [call for call in calls if call.correct is not None]
    if not graded:
        return None
    sessions, correct = {call.session for call in graded}, sum(bool(c.correct) for c in graded)
    bill = replay.bill_of([call for call in calls if call.session in sessions])
    cost = None if bill.cost is None or bill.unpriced or not correct else bill.cost // correct
    return Graded(len(graded), correct, cost)


def _caveats(comparison: Comparison) -> Iterator[str]:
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
        if not all(after.own_calls[call.number].counted.exact for call in shown)
    ]
    how = f" (an estimate for {', '.join(estimated)})" if estimated else ""
    yield f"Prompts are counted again{how}, and replies are taken to say the same."
    reasoning = sum(call.usage.reasoning or 0 for call in shown if call.usage)
    if reasoning and any(catalog.model(name).reasons for name in switched):
        share = reasoning / max(reasoning, before.bill.output)
        yield f"{share:.0%} of the output is reasoning, which is kept on a model that reasons."
    logged = {catalog.of(call).cache_family for call in shown if call.usage}
    families = {name: catalog.model(name).cache_family for name in switched}
    unlike = [name for name, family in families.items() if family and logged - {family}]
    if unlike and afters[0].variant.caching:
        yield f"Logged hits do not carry over to {', '.join(unlike)}: its cache is simulated."
