"""A rule, described for people and for programs."""

import json
import re
import textwrap
from typing import Any

from jinja2 import nodes

from ctxaudit.audit import Rule
from ctxaudit.audit.language import FILTERS


def rule_data(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "category": rule.category,
        "for": rule.scope,
        "severities": [rule.severity] if rule.severity else list(rule.when),
        "summary": rule.summary.strip(),
        "why": " ".join(rule.why.split()),
        "example": rule.example.rstrip(),
        "fix": re.sub(r" (?=[.,](\s|$)|\[,)", "", " ".join(_outline(rule.fix.tree, rule).split())),
        "params": dict(rule.params),
        "remedy": rule.change.name if rule.change else None,
        "silences": list(rule.silences),
        "file": str(rule.path),
    }


def rule_text(rule: Rule, width: int) -> str:
    data = rule_data(rule)
    sections = {
        "What": textwrap.fill(data["summary"], width - 2),
        "Why": textwrap.fill(data["why"], width - 2),
        "Example": data["example"],
        "Fix": textwrap.fill(data["fix"], width - 2),
        "Parameters": "\n".join(f"{k}: {json.dumps(v)}" for k, v in rule.params.items()),
        "Remedy": data["remedy"],
        "Silences": textwrap.fill(", ".join(rule.silences), width - 2, break_on_hyphens=False),
        "File": data["file"],
    }
    shown = (f"{name}\n{textwrap.indent(text, '  ')}" for name, text in sections.items() if text)
    return "\n\n".join([f"{rule.id} ({rule.category}; {', '.join(data['severities'])})", *shown])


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
