"""A scan from end to end: what the command line and the Python API both run."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ctxaudit.assembly import load
from ctxaudit.audit import Result, audit, selected_rules
from ctxaudit.config import Settings
from ctxaudit.readers import Progress, Source
from ctxaudit.reports.data import describe
from ctxaudit.reports.model import Finding, Scan
from ctxaudit.scoring.comparison import Comparison, compare
from ctxaudit.scoring.gates import check_gates, fails, gates


@dataclass(frozen=True)
class Report:
    """What a format is given."""

    scan: Scan  # safe to print, and without prompt text under `--no-excerpts`
    result: Result  # raw: its text must pass through `excerpts`
    settings: Settings
    verbose: bool = False


def run(sources: Iterable[Source], settings: Settings, progress: Progress | None = None) -> Report:
    check_gates(settings)
    baseline = None
    if settings.baseline:
        from ctxaudit.scoring.baseline import read_baseline

        baseline = read_baseline(settings.baseline)
        settings = baseline.imposed_on(settings)
    rules = selected_rules(settings)
    result = audit(load(sources, settings, progress), rules, settings)
    scan = describe(result, settings)
    comparison = compare(baseline, baseline.model_validate(scan)) if baseline else None
    return Report(_judged(scan, comparison, settings), result, settings)


def _judged(scan: Scan, comparison: Comparison | None, settings: Settings) -> Scan:
    changes = comparison.findings if comparison else ()
    statuses = {(c.rule, c.prompt): c.status for c in changes if c.status != "gone"}

    def judged(finding: Finding) -> Finding:
        status = statuses.get((finding.rule, finding.prompt), "known") if comparison else None
        failing = fails(finding.severity, status, settings.fail_on)
        return replace(finding, status=status, fails=failing)

    findings = tuple(map(judged, scan.findings))
    verdicts = tuple(
        gates(
            settings,
            failing=sum(finding.fails for finding in findings),
            score=scan.score,
            cost_per_call=scan.totals.cost_per_call_usd,
            cost_increase=comparison.cost_change_percent if comparison else None,
        )
    )
    passed = all(gate.passed for gate in verdicts)
    return replace(scan, passed=passed, findings=findings, gates=verdicts, comparison=comparison)
