"""The JSON report."""

from dataclasses import asdict
from typing import Any

from ctxaudit.audit import Finding, Result
from ctxaudit.replay import Bill, dollars

SCHEMA_VERSION = 1


def totals_data(bill: Bill, sessions: int, saving: int | None) -> dict[str, Any]:
    return {
        "calls": bill.calls,
        "sessions": sessions,
        "input_tokens": bill.input,
        "cache_read_tokens": bill.read,
        "cache_write_tokens": bill.write,
        "output_tokens": bill.output,
        "cost_usd": dollars(bill.cost),
        "saving_usd": dollars(saving),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "category": finding.category,
        "prompt": finding.prompt,
        "fingerprint": finding.fingerprint,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "calls": finding.calls,
        "message": finding.message,
        "details": list(finding.details),
        "fix": finding.fix,
        "risk": finding.risk,
        "saving_usd": dollars(finding.saving),
        "locations": [asdict(location) for location in finding.locations],
    }


def report_data(result: Result) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "score": result.score.overall,
        "categories": result.score.categories,
        "totals": totals_data(result.bill, result.sessions, result.saving),
        "findings": [_finding(finding) for finding in result.findings],
        "unchecked": result.unchecked,
        "notes": result.notes,
        "skipped": [asdict(skipped) for skipped in result.trace.skipped],
    }
