"""The one way from a log and its remedies to a bill."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import compress

from ctxaudit.analysis.cache.sharing import CacheSharing
from ctxaudit.analysis.log import Log
from ctxaudit.changes import Editor
from ctxaudit.engine.editing import Changed, apply, in_order
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.engine.overflow import overflows
from ctxaudit.engine.variant import REPRICINGS, Edit, Variant
from ctxaudit.replay import Tokens, rebill
from ctxaudit.trace import Call

# Each prompt's remedies are priced beside all that share its cache, up to this many times the
# calls of an average prompt. Without a limit, the work would grow with the square of the prompts.
# For the same reason a small part of a prompt, such as one project of many, is priced alone.
MAX_SHARING = 8


def evaluate(log: Log, variant: Variant, *, whole: bool = True) -> Evaluation:
    """The log as it would have been, with the variant's edits.

    Unless `whole`, the result holds only the calls whose bill can change: those of the prompts
    that the edits name, and those that share a cache with them. The saving is the same.
    """
    replay, catalog = log.replay, log.catalog
    if not whole:
        return _of_named_prompts(log, variant)
    first = tuple(each for each in variant.edits if each.stage < 0 or each.name in REPRICINGS)
    started = log.derived(_first_edits)(first)
    calls, effects = apply(variant.without(first).edits, started.calls, editor_for(log))
    tokens: Sequence[Tokens] = replay.billed
    if variant != Variant():
        tokens = rebill(log.trace.calls, calls, replay, caching=variant.caching)
    calls, tokens = _reported(calls, tokens, log)
    effects, overflowing = started.effects | effects, overflows(calls, log)
    return Evaluation(variant, effects, calls, tokens, catalog, replay.bill, overflowing, replay)


def editor_for(log: Log) -> Editor:
    return Editor(log.catalog, log.trace.tokenizer, log)


def _first_edits(log: Log) -> Callable[[tuple[Edit, ...]], Changed]:
    """A search evaluates many variants on one model, and counting again is the slow part."""
    return lru_cache(1)(lambda edits: apply(edits, log.trace.calls, editor_for(log)))


def _reported(
    calls: Sequence[Call], tokens: Sequence[Tokens], log: Log
) -> tuple[Sequence[Call], Sequence[Tokens]]:
    """The others were changed and replayed too, for what they leave in the cache."""
    if len(log.trace.reported) == len(log.trace.calls):
        return calls, tokens
    kept = [not call.left_out for call in calls]
    return list(compress(calls, kept)), list(compress(tokens, kept))


def _of_named_prompts(log: Log, variant: Variant) -> Evaluation:
    replay, catalog = log.replay, log.catalog
    prompts = {each.prompt or "" for each in variant.edits}
    own = in_order([log.prompts[prompt] for prompt in prompts])
    named = {number for each in variant.edits for number in each.numbers or ()}
    is_small = all(each.numbers for each in variant.edits) and len(own) > MAX_SHARING * len(named)
    if is_small:
        own = [log.trace.calls[number] for number in sorted(named)]
    calls, effects = apply(variant.edits, own, editor_for(log))
    if not any(effect.changed for effect in effects.values()):
        same = _reported(own, [replay.billed[call.number] for call in own], log)
        return Evaluation(variant, effects, *same, catalog, replay.bill_of(own))
    others: Sequence[Call] = []
    tokens: Sequence[Tokens]
    if len(prompts) < len(log.prompts) and not is_small:
        others = log.derived(CacheSharing).others([*own, *calls], prompts)
    is_crowded = len(others) * len(log.prompts) > MAX_SHARING * len(log.trace.calls) * len(prompts)
    if is_small or is_crowded:
        tokens = rebill(own, calls, replay, alone=True)
    else:
        own, calls = [*own, *others], in_order([calls, others])
        tokens = rebill(own, calls, replay)
    calls, tokens = _reported(calls, tokens, log)
    return Evaluation(variant, effects, calls, tokens, catalog, replay.bill_of(own), replay=replay)
