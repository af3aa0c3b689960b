"""The limits that decide whether a run passes."""

from collections.abc import Iterator
from dataclasses import dataclass

from ctxaudit.audit.rule import SEVERITIES
from ctxaudit.config import Settings


@dataclass(frozen=True)
class Gate:
    name: str  # of its setting
    limit: float | str
    actual: float | None  # None where it is unknown, which fails
    passed: bool


def check_gates(settings: Settings) -> None:
    """Before the log is read, which may take long."""
    if settings.max_cost_increase is not None and settings.baseline is None:
        raise settings.error(("max_cost_increase",), "--max-cost-increase needs a --baseline.")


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
    cost_per_call: float | None,
    cost_increase: float | None,
) -> Iterator[Gate]:
    if settings.fail_on != "never":
        yield Gate("fail_on", settings.fail_on, failing, not failing)
    if settings.min_score is not None:
        yield Gate("min_score", settings.min_score, score, score >= settings.min_score)
    for name, limit, actual in (
        ("max_cost_per_call", settings.max_cost_per_call, cost_per_call),
        ("max_cost_increase", settings.max_cost_increase, cost_increase),
    ):
        if limit is not None:
            yield Gate(name, limit, actual, actual is not None and actual <= limit)
