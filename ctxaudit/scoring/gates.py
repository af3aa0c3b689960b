"""The limits that decide whether a run passes."""

from collections.abc import Iterator
from dataclasses import dataclass

from ctxaudit.analysis.totals import Totals
from ctxaudit.audit.rule import SEVERITIES
from ctxaudit.config import Settings
from ctxaudit.scoring.comparison import Comparison, cost_per
from ctxaudit.scoring.text_changes import TextComparison

FAILING_TEXT = {"removed": ("removed",), "changed": ("removed", "changed", "added")}


@dataclass(frozen=True)
class Gate:
    name: str  # of its setting
    limit: float | str
    actual: float | None  # None where it is unknown, which fails
    passed: bool
    per: str | None = None  # of a cost gate: call, session or run


def check_gates(settings: Settings) -> None:
    """Before the log is read, which may take long."""
    if settings.max_cost_increase is not None and settings.baseline is None:
        raise settings.error(("max_cost_increase",), "--max-cost-increase needs a --baseline.")
    if settings.fail_on_text != "never" and settings.baseline is None:
        raise settings.error(("fail_on_text",), "--fail-on-text needs a --baseline.")


def fails(severity: str, status: str | None, fail_on: str) -> bool:
    """Whether a finding fails the run. One that the baseline knows never does."""
    if fail_on == "never" or status == "known":
        return False
    return SEVERITIES.index(severity) <= SEVERITIES.index(fail_on)


def gates(
    settings: Settings,
    *,
    failing: int,
    score: int,
    totals: Totals,
    comparison: Comparison | None,
) -> Iterator[Gate]:
    if settings.fail_on != "never":
        yield Gate("fail_on", settings.fail_on, failing, not failing)
    if settings.min_score is not None:
        yield Gate("min_score", settings.min_score, score, score >= settings.min_score)
    increase = comparison.cost_change_percent if comparison else None
    for name, limit, actual in (
        ("max_cost_per_call", settings.max_cost_per_call, cost_per(settings.cost_per, totals)),
        ("max_cost_increase", settings.max_cost_increase, increase),
    ):
        if limit is not None:
            yield Gate(
                name, limit, actual, actual is not None and actual <= limit, settings.cost_per
            )
    if comparison and settings.fail_on_text != "never":
        yield _text_gate(settings.fail_on_text, comparison.fixed_text)


def _text_gate(level: str, text: TextComparison) -> Gate:
    count = sum(change.status in FAILING_TEXT[level] for change in text.changes)
    actual = None if text.unknown and not count else count
    return Gate("fail_on_text", level, actual, actual == 0)
