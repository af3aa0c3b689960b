"""A rule, described for people and for programs."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from textwrap import indent
from typing import Any

from jinja2 import nodes

from ctxaudit.audit import Rule
from ctxaudit.audit.fixtures import Outcome
from ctxaudit.audit.language import FILTERS
from ctxaudit.reports.plain import wrapped


def rule_data(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "category": rule.category,
        "for": rule.scope,
        "severities": [rule.severity] if rule.severity else list(rule.when),
        "summary": rule.summary.strip(),
        "why": " ".join(rule.why.split()),
        "example": rule.example.rstrip(),
        "fix": re.sub(
            r" (?=[.,](\s|\]|$)|\[,)", "", " ".join(_outline(rule.fix.tree, rule).split())
        ),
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


def rule_text(rule: Rule) -> str:
    data, margin = rule_data(rule), "  "
    sections = {
        "What": wrapped(data["summary"], margin),
        "Why": wrapped(data["why"], margin),
        "Example": indent(data["example"], margin),
        "Fix": wrapped(data["fix"], margin),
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


def _outline(node: nodes.Node, rule: Rule) -> str:
    """A template with no log to fill it: <a figure from the log>, [one wording | another]."""

    def joined(parts: list[Any]) -> str:
        return "".join(_outline(part, rule) for part in parts)

    def choice(*branches: list[Any]) -> str:
        worded = filter(None, (joined(branch).strip() for branch in branches))
        return f" [{' | '.join(worded)}] "

    match node:
        case nodes.TemplateData(data=text) | nodes.Const(value=text):
            return str(text)
        case nodes.Name(name=name) if name in rule.params:
            return str(rule.params[name])
        case nodes.Name(name=name) | nodes.Getattr(attr=name):
            return f"<{name.replace('_', ' ')}>"
        case nodes.Template(body=parts) | nodes.For(body=parts) | nodes.Output(nodes=parts):
            return joined(parts)
        case nodes.If():
            return choice(node.body, *(other.body for other in node.elif_), node.else_)
        case nodes.CondExpr():
            return choice([node.expr1], [node.expr2] if node.expr2 else []).strip()
        case nodes.Filter(node=nodes.Name(name=name), args=[]) if node.name in FILTERS and type(
            rule.params.get(name)
        ) in (int, float):
            return FILTERS[node.name](rule.params[name])
        case nodes.Filter(name="plural", args=[noun, *_]) if node.node:
            return f"{joined([node.node, nodes.Const(' '), noun])}s"
        case nodes.Expr():
            return joined(list(node.iter_child_nodes())[:1])
    return ""
