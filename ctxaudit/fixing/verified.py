"""The changes that `fix` may write without `--unsafe`, since `verify` found them safe."""

from collections.abc import Iterator
from dataclasses import replace

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.measured.lookup import verdicts_for
from ctxaudit.engine import Edit, Pricer
from ctxaudit.engine.verified import remedies_of
from ctxaudit.fixing.choice import kept_as_sent

RESULTS = "--results"  # the label of these edits, which no rule asks for


def verified_edits(log: Log, held: frozenset[int]) -> Iterator[Edit]:
    """In each prompt, the one plan that saves most: two that are safe apart may not be together."""
    for calls in log.prompts.values():
        plans = (remedies_of(each) for each in verdicts_for(calls, log) if each.verdict == "safe")
        writable = [plan for plan in plans if plan and all(each.change.writable for each in plan)]
        pricer = Pricer(calls, log)
        savings = [pricer.saving(plan) for plan in writable]
        # With no price to go by, a plan that the user chose to verify is taken to be wanted.
        paying = [(s or 0, p) for s, p in zip(savings, writable, strict=True) if s is None or s > 0]
        if paying:
            _, plan = max(paying, key=lambda pair: pair[0])
            made = [replace(pricer.edit(remedy), label=RESULTS) for remedy in plan]
            kept, _ = kept_as_sent(made, pricer, held, log)
            yield from (replace(each, kept=kept) for each in made if kept is not None)
