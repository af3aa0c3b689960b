"""A warning becomes an error when its safe remedy saves enough of the whole bill."""

from collections.abc import Sequence
from dataclasses import replace

from ctxaudit.audit.finding import Diagnosis
from ctxaudit.audit.rule import Rule
from ctxaudit.trace import grouped

COSTLY_SHARE = 1 / 3


def escalated(findings: Sequence[Diagnosis], rules: Sequence[Rule], cost: int) -> list[Diagnosis]:
    """A rule's savings add up over prompts. Those within half of the largest become errors."""
    free = {rule.id for rule in rules if not rule.severity}  # the user has not set theirs
    safe = (f for f in findings if f.rule in free and f.severity == "warning" and not f.risk)
    # Where most calls have no price, the few that have one do not show its share of the bill.
    sure = (f for f in safe if f.confidence != "low" and not f.is_unpriced)
    costly = set()
    for same in grouped(sure, lambda f: f.rule).values():
        savings = {id(finding): finding.saving for finding in same if finding.saving}
        if savings and sum(savings.values()) >= COSTLY_SHARE * cost:
            largest = max(savings.values())
            costly |= {key for key, saved in savings.items() if 2 * saved >= largest}
    return [replace(f, severity="error", costly=True) if id(f) in costly else f for f in findings]
