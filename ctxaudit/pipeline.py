"""A scan from end to end: read, audit, score, compare with a baseline, and apply the gates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ctxaudit.assembly import load
from ctxaudit.audit import Result, audit, selected_rules
from ctxaudit.config import Settings
from ctxaudit.readers import Progress, Source
from ctxaudit.results.describe import describe
from ctxaudit.results.model import Finding, ScanResult
from ctxaudit.scoring.comparison import Comparison, compare
from ctxaudit.scoring.gates import check_gates, fails, gates
from ctxaudit.trace import Trace


@dataclass(frozen=True)
class Report:
    """What a format is given."""

    scan: ScanResult  # safe to print, and without prompt text under `--no-excerpts`
    result: Result  # raw: its text must pass through `excerpts`
    settings: Settings
    verbose: bool = False


def scan_logs(
    sources: Iterable[Source], settings: Settings, progress: Progress | None = None
) -> Report:
    return scan_trace(lambda final: load(sources, final, progress), settings)


def scan_trace(trace: Trace | Callable[[Settings], Trace], settings: Settings) -> Report:
    """Given a way to make the trace, it counts as the baseline did, and bad settings fail first."""
    check_gates(settings)
    baseline = None
    if settings.baseline:
        from ctxaudit.scoring.baseline import read_baseline

        baseline = read_baseline(settings.baseline)
        settings = baseline.imposed_on(settings)
    rules = selected_rules(settings)
    result = audit(trace(settings) if callable(trace) else trace, rules, settings)
    scan = describe(result, settings)
    comparison = compare(baseline, baseline.model_validate(scan)) if baseline else None
    return Report(_judged(scan, comparison, settings), result, settings)


def _judged(scan: ScanResult, comparison: Comparison | None, settings: Settings) -> ScanResult:
    changes = comparison.findings if comparison else ()
    statuses = {(c.rule, c.prompt): c.status for c in changes if c.status != "gone"}

    def judged(finding: Finding) -> Finding:
        status = statuses.get((finding.rule, finding.prompt), "known") if comparison else None
        failing = fails(finding.severity, status, settings.fail_on)
        return replace(finding, status=status, fails=failing)

    findings = tuple(map(judged, scan.findings))
    verdicts = gates(
        settings,
        failing=sum(finding.fails for finding in findings),
        score=scan.score,
        cost_per_call=scan.totals.cost_per_call_usd,
        cost_increase=comparison.cost_change_percent if comparison else None,
    )
    scan = replace(scan, findings=findings, gates=tuple(verdicts), comparison=comparison)
    return replace(scan, passed=all(gate.passed for gate in scan.gates))
