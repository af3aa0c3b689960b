"""A scan from end to end: read, audit, score, compare with a baseline, and apply the gates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ctxaudit.assembly.assemble import trace_of
from ctxaudit.assembly.keys import field_names
from ctxaudit.assembly.selection import Selection
from ctxaudit.attribution import Keys, check_keys
from ctxaudit.attribution.overview import CANDIDATES, overview
from ctxaudit.audit import Conclusions, Result, Rule, audit, selected_rules
from ctxaudit.audit.rulebook import bearing_on_savings
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.excerpts import safe_skips
from ctxaudit.readers import Progress, Source
from ctxaudit.readers.reading import Inputs, volume_of
from ctxaudit.results.describe import describe, describe_summary
from ctxaudit.results.model import Finding, ScanResult
from ctxaudit.results.spend import Breakdowns, breakdowns_of
from ctxaudit.results.summary import ScanSummary, summarise
from ctxaudit.scoring.comparison import Comparison, assumptions, compare
from ctxaudit.scoring.gates import check_gates, fails, gates
from ctxaudit.trace import Skipped, Trace

if TYPE_CHECKING:
    from ctxaudit.scoring.baseline import Snapshot

UNDIVIDED_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Report:
    """What a format is given."""

    scan: ScanResult  # safe to print, and without prompt text under `--no-excerpts`
    conclusions: Conclusions  # raw: its text must pass through `excerpts`
    settings: Settings

    @property
    def result(self) -> Result:
        """With every call. Ask the scan for `every_call`, or a large log will have none."""
        assert isinstance(self.conclusions, Result)
        return self.conclusions


def scan_logs(
    sources: Iterable[Source],
    settings: Settings,
    progress: Progress | None = None,
    *,
    every_call: bool = False,
) -> Report:
    """A large log is audited in partitions, unless the report must hold `every_call`."""
    settings, baseline = _with_baseline(settings, None)
    rules, selection = selected_rules(settings), Selection(settings)
    inputs = Inputs(sources, settings, progress)
    scan, conclusions, _ = _audited(inputs, rules, selection, settings, every_call=every_call)
    return _report(scan, conclusions, settings, baseline)


def _audited(
    inputs: Inputs,
    rules: Sequence[Rule],
    selection: Selection,
    settings: Settings,
    *,
    every_call: bool = False,
    breakdowns: Sequence[Keys] = (),
) -> tuple[ScanResult, Conclusions, ScanSummary]:
    is_large = volume_of(inputs.files) > UNDIVIDED_BYTES
    if not every_call and (is_large or settings.scheduler):
        from ctxaudit.division import audit_in_partitions

        if divided := audit_in_partitions(inputs, rules, selection, settings, is_large, breakdowns):
            return describe_summary(*divided, Catalog(settings), settings), *divided
    trace = selection.of(trace_of(inputs.read(), settings))
    if breakdowns:  # a mistyped key should not wait for the audit
        check_keys(chain.from_iterable(breakdowns), field_names(trace.calls))
    result = audit(trace, rules, settings)
    summary = summarise(result, settings, breakdowns)
    return describe_summary(result, summary, result.log.catalog, settings), result, summary


def scan_trace(
    trace: Callable[[Settings], Trace], settings: Settings, baseline: "Snapshot | None" = None
) -> Report:
    """Given a way to make the trace, it counts as the baseline did, and bad settings fail first."""
    settings, baseline = _with_baseline(settings, baseline)
    rules = selected_rules(settings)
    result = audit(trace(settings), rules, settings)
    return _report(describe(result, settings), result, settings, baseline)


def _with_baseline(
    settings: Settings, baseline: "Snapshot | None"
) -> "tuple[Settings, Snapshot | None]":
    if baseline is None:
        check_gates(settings)
    if baseline is None and settings.baseline:
        from ctxaudit.scoring.baseline import read_baseline

        baseline = read_baseline(settings.baseline)
    return baseline.imposed_on(settings) if baseline else settings, baseline


def _report(
    scan: ScanResult, conclusions: Conclusions, settings: Settings, baseline: "Snapshot | None"
) -> Report:
    comparison = compare(baseline, baseline.model_validate(scan), settings) if baseline else None
    return Report(_judged(scan, comparison, settings), conclusions, settings)


def spend_of(
    sources: Iterable[Source], settings: Settings, keys: Keys, progress: Progress | None = None
) -> tuple[Report, Breakdowns]:
    """The bill by those keys, or else an overview. Only rules that bear on savings are run."""
    rules, selection = bearing_on_savings(selected_rules(settings)), Selection(settings)
    inputs, asked = Inputs(sources, settings, progress), [keys] if keys else CANDIDATES
    scan, conclusions, summary = _audited(inputs, rules, selection, settings, breakdowns=asked)
    shown = asked if keys else overview(summary.spending)
    breakdowns = breakdowns_of(summary.spending, shown, summary.sums, conclusions)
    return Report(scan, conclusions, settings), breakdowns


def compare_sides(
    old: str, new: str, settings: Settings, progress: Progress | None = None
) -> tuple[Comparison, tuple[Skipped, ...]]:
    """Each side is a log or a JSON report. A log is counted and priced as the other side was."""
    from ctxaudit.scoring.baseline import Snapshot, read_report

    settings = settings.without_baseline()
    files = {side: read_report(Path(side)) for side in (old, new) if Path(side).is_file()}
    known = {side: snapshot for side, snapshot in files.items() if snapshot}
    for side in old, new:
        if side not in known:
            other = next(iter(known.values()), None)
            dated = replace(settings, price_date=Catalog(settings).price_date)
            report = scan_logs([side], other.imposed_on(settings) if other else dated, progress)
            known[side] = Snapshot.model_validate(report.scan)
    before, after = known[old], known[new]
    comparison = compare(before, after, settings)
    comparison = replace(comparison, notes=(*comparison.notes, *assumptions(before, after)))
    return comparison, safe_skips(dict.fromkeys([*before.skipped, *after.skipped]))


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
        totals=scan.totals,
        comparison=comparison,
    )
    scan = replace(scan, findings=findings, gates=tuple(verdicts), comparison=comparison)
    return replace(scan, passed=all(gate.passed for gate in scan.gates))
