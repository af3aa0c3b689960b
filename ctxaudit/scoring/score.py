"""The score: 100, times a factor for each kind of fault. Counts of calls play no part."""

from dataclasses import dataclass
from math import prod

from ctxaudit.audit import CATEGORIES, Conclusions, Diagnosis
from ctxaudit.audit.costly import COSTLY_SHARE

WARNING = 0.92
ERROR = 0.70
# A prompt that lacks its input hides the faults that the input has, so it must not score better.
VOIDS_THE_SCORE = "unfilled-placeholder"
# What is wasted is scored once, by band: mending one fault can only lower the total.
WASTE_BANDS = (COSTLY_SHARE, 0.75), (0.10, 0.90)


@dataclass(frozen=True)
class Score:
    overall: int
    categories: dict[str, int | None]  # None where no rule of the category could be checked


def score(result: Conclusions) -> Score:
    safe_saving, cost = result.safe_saving or 0, result.cost or 0

    def of(found: list[Diagnosis]) -> int:
        raised = [finding for finding in found if finding.severity != "info"]
        errors = {_fault(f) for f in raised if f.severity == "error" and not f.costly}
        if VOIDS_THE_SCORE in errors:
            return 0
        rules = prod(ERROR if fault in errors else WARNING for fault in set(map(_fault, raised)))
        wasted = min(safe_saving, sum(f.saving or 0 for f in raised if not f.risk))
        bands = (factor for share, factor in WASTE_BANDS if wasted and wasted >= share * cost)
        return round(100 * rules * next(bands, 1))

    findings = result.findings
    checked = {rule.category for rule in result.rules if rule.id not in result.unchecked}
    categories = {
        name: of([f for f in findings if f.category == name]) if name in checked else None
        for name in CATEGORIES
    }
    return Score(of(list(findings)), categories)


def _fault(finding: Diagnosis) -> str:
    """One cache miss hides the next, so mending it may bring several rules to light."""
    return finding.category if finding.category == "cache" else finding.rule
