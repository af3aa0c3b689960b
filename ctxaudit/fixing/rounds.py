"""Audits a log, makes its remedies, and goes round again until nothing more changes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ctxaudit.analysis.budget.fit import is_too_large
from ctxaudit.analysis.log import Log
from ctxaudit.audit import audit, selected_rules
from ctxaudit.engine import Edit, Evaluation, Variant, evaluate
from ctxaudit.fixing.choice import Left, choose
from ctxaudit.fixing.entries import projected_usage
from ctxaudit.fixing.requests import Requests
from ctxaudit.fixing.verified import verified_edits
from ctxaudit.trace import Call, Skipped, Stored, Trace, store

# One fix can uncover a fault that it was hiding, but not for ever.
MAX_ROUNDS = 4


class Rewrite(NamedTuple):
    call: Call  # as it was logged
    before: Stored  # its request, as JSON
    after: Stored


@dataclass(frozen=True)
class Fix:
    trace: Trace
    evaluation: Evaluation  # each edit has the label of its rule
    left: Sequence[Left]
    rewrites: Sequence[Rewrite]
    writable: int  # calls whose request the log holds
    skipped: Sequence[Skipped]


def plan_fix(log: Log, requests: Requests, *, unsafe: bool, extract: bool = False) -> Fix:
    """What `fix` writes. A call whose request cannot take its edits stays out of the saving."""
    edits, left = _rounds(log, requests.held, unsafe, extract)
    skipped = list(log.trace.skipped)
    while True:
        evaluation, rewrites, refused = evaluate(log, Variant(edits)), [], set()
        rewritten = requests.rewritten(evaluation.calls) if edits else ()
        for call, _, _, before, after, problem in rewritten:
            if problem:
                refused.add(call.number)
                skipped.append(Skipped(call.file, call.line, f"left as it was: {problem}"))
            elif (old := json.dumps(before)) != (new := json.dumps(after)):
                rewrites.append(Rewrite(call, store(old), store(new)))
        if not refused:
            return Fix(log.trace, evaluation, left, rewrites, len(requests.held), skipped)
        edits = tuple(replace(each, kept=each.kept | refused) for each in edits)


def _rounds(
    log: Log, held: frozenset[int], unsafe: bool, extract: bool
) -> tuple[tuple[Edit, ...], list[Left]]:
    settings, trace = log.catalog.settings, log.trace
    rules = selected_rules(settings)
    edits = tuple(replace(each, stage=-MAX_ROUNDS - 1) for each in verified_edits(log, held))
    trace = _as_if_sent(evaluate(log, Variant(edits)), trace) if edits else trace
    for stage in range(-MAX_ROUNDS, 0):
        more, left = choose(audit(trace, rules, settings), held, unsafe=unsafe, extract=extract)
        if not more:
            break
        edits += tuple(replace(each, stage=stage) for each in more)
        trace = _as_if_sent(evaluate(log, Variant(edits)), log.trace)
    return edits, left


def _as_if_sent(evaluation: Evaluation, trace: Trace) -> Trace:
    """The trace that the fixed log will give."""
    calls = list(trace.calls)
    for call, tokens in zip(evaluation.calls, evaluation.tokens, strict=True):
        if call.number >= 0 and is_too_large(call) and call != calls[call.number]:
            calls[call.number] = call._replace(reply=None)  # it was another that was refused
        elif call.number >= 0:
            is_billed = call.usage and call.usage.input and not call.rejected
            usage = projected_usage(call, tokens, evaluation.catalog) if is_billed else call.usage
            calls[call.number] = call._replace(usage=usage)
    return replace(trace, calls=calls)
