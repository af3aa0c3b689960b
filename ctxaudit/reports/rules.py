"""A rule, described for people and for programs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from textwrap import indent
from typing import Any

from ctxaudit.audit import Rule
from ctxaudit.audit.fixtures import Outcome, first_finding
from ctxaudit.config import Settings
from ctxaudit.reports.plain import wrapped


def rule_data(rule: Rule, settings: Settings) -> dict[str, Any]:
    fix, is_example = _fix(rule, settings)
    return {
        "id": rule.id,
        "category": rule.category,
        "for": rule.scope,
        "severities": [rule.severity] if rule.severity else list(rule.when),
        "summary": rule.summary.strip(),
        "why": " ".join(rule.why.split()),
        "example": rule.example.rstrip(),
        "fix": fix,
        "fix_is_example": is_example,
        "params": dict(rule.params),
        "remedy": rule.change.name if rule.change else None,
        "silences": list(rule.silences),
        "file": str(rule.path),
    }


def rule_list(rules: Sequence[Rule]) -> Iterator[str]:
    column = max((len(rule.id) for rule in rules), default=0) + 4
    for category, own in groupby(rules, lambda rule: rule.category):
        yield f"{category}\n"
        yield from (wrapped(rule.summary, f"  {rule.id}".ljust(column)) + "\n" for rule in own)


def rule_text(rule: Rule, settings: Settings) -> str:
    data, margin = rule_data(rule, settings), "  "
    sections = {
        "What": wrapped(data["summary"], margin),
        "Why": wrapped(data["why"], margin),
        "Example": indent(data["example"], margin),
        "Fix, for example" if data["fix_is_example"] else "Fix": wrapped(data["fix"], margin),
        "Parameters": "\n".join(f"{margin}{k}: {json.dumps(v)}" for k, v in rule.params.items()),
        "Remedy": wrapped(data["remedy"] or "", margin),
        "Silences": wrapped(", ".join(rule.silences), margin),
        "File": margin + data["file"],
    }
    heading = f"{rule.id} ({rule.category}; {', '.join(data['severities'])})\n"
    return heading + "".join(f"\n{name}\n{text}\n" for name, text in sections.items() if text)


def trials_data(tried: Mapping[str, Sequence[Outcome]]) -> dict[str, Any]:
    """Of `ctxaudit rules test`."""
    fixtures = [
        {"rule": rule, "file": str(outcome.fixture), "failure": outcome.failure}
        for rule, outcomes in tried.items()
        for outcome in outcomes
    ]
    failed = sum(fixture["failure"] is not None for fixture in fixtures)
    return {
        "passed": len(fixtures) - failed,
        "failed": failed,
        "fixtures": fixtures,
        "untested": [rule for rule, outcomes in tried.items() if not outcomes],
    }


def trials_text(data: Mapping[str, Any]) -> Iterator[str]:
    fixtures, untested = data["fixtures"], data["untested"]
    yield from ("FAIL {rule}: {file}: {failure}\n".format(**f) for f in fixtures if f["failure"])
    for rule in untested:
        yield f"{rule} has no fixtures: add fixtures/{rule}/fires.jsonl and near-miss.jsonl\n"
    rules = len({fixture["rule"] for fixture in fixtures}) + len(untested)
    yield f"Rules: {rules}. Fixtures: {data['passed']} passed, {data['failed']} failed.\n"


def _fix(rule: Rule, settings: Settings) -> tuple[str, bool]:
    """Its wording, and whether that came from a fixture. With none, the template has to do."""
    if rule.fix.names <= rule.params.keys():
        with suppress(Exception):  # a scan reports a template that fails
            return " ".join(rule.fix(rule.params.__getitem__).split()), False
    elif sample := first_finding(rule, settings):
        return sample[0].fix, True
    return " ".join(rule.fix.source.split()), False
