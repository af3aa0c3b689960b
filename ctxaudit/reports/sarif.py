"""The report as SARIF 2.1.0, for code scanning."""

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ctxaudit.audit import Location, Rule
from ctxaudit.excerpts import shorten
from ctxaudit.pipeline import Report
from ctxaudit.reports import wording
from ctxaudit.reports.caveats import notices
from ctxaudit.reports.text_changes import text_lines
from ctxaudit.results.model import Finding, ScanResult

# GitHub keeps the worst 5,000 results, and 1,024 characters of a rule's description.
MAX_RESULTS = 5000
MAX_DESCRIPTION = 1024

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_STATES = {"new": "new", "worse": "updated", "known": "unchanged"}


def render(report: Report, verbose: bool) -> str:
    scan = report.scan
    notes = [*notices(scan), *text_lines(scan.comparison)]
    notes += [f"Failed: {wording.verdict(gate, scan)}" for gate in scan.gates if not gate.passed]
    if len(scan.findings) > MAX_RESULTS:
        notes.append(f"Only the worst {MAX_RESULTS:,} of {len(scan.findings):,} findings fit.")
    levelled = [("warning", scan.alert), *(("note", note) for note in notes)]
    rules = [_rule(rule) for rule in sorted(report.conclusions.rules, key=lambda rule: rule.id)]
    run = {
        "tool": {"driver": {"name": "ctxaudit", "version": version("ctxaudit"), "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": True,
                "exitCode": int(not scan.passed),
                "toolExecutionNotifications": [
                    {"level": level, "message": _message(said)} for level, said in levelled if said
                ],
            }
        ],
        "results": [_result(finding, scan) for finding in scan.findings[:MAX_RESULTS]],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(rule: Rule) -> dict[str, Any]:
    summary = " ".join(rule.summary.split()) or rule.id
    why = " ".join(rule.why.split()) or summary
    return {
        "id": rule.id,
        "shortDescription": {"text": shorten(summary, MAX_DESCRIPTION)},
        "fullDescription": {"text": shorten(why, MAX_DESCRIPTION)},
        "help": {"text": f"{why} For an example, run: ctxaudit rules show {rule.id}"},
        "properties": {"tags": [rule.category]},
    }


def _result(finding: Finding, scan: ScanResult) -> dict[str, Any]:
    source = [Location(at.file, at.line, "", None, "")] if (at := finding.source) else []
    places = [_location(location) for location in (*source, *finding.locations)]
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(" ".join([finding.message, *wording.advice(finding, scan)])),
        "locations": places[:1],
        "relatedLocations": [{"id": number, **place} for number, place in enumerate(places[1:2])],
        # GitHub reads no other key, and would otherwise hash a line that every capture changes.
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.fingerprint}:1"},
        **({"baselineState": _STATES[finding.status]} if finding.status else {}),
        "properties": {
            key: getattr(finding, key) for key in ("prompt", "confidence", "calls", "saving_usd")
        },
    }


def _location(location: Location) -> dict[str, Any]:
    region = {"startLine": max(1, location.line)}
    physical = {"artifactLocation": {"uri": _uri(location.file)}, "region": region}
    said = " ".join(filter(None, (location.path, location.note, str(location.excerpt or ""))))
    return {"physicalLocation": physical, **({"message": _message(said)} if said else {})}


def _uri(file: str) -> str:
    """Relative to the working directory. GitHub refuses other schemes, so a URL loses its own."""
    _, is_url, rest = file.partition("://")
    return quote(rest.lstrip("/") if is_url else Path(os.path.relpath(file)).as_posix())


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link."""
    return {"text": text.replace("](", "] (")}
