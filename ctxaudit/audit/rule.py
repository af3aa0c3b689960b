"""A rule, as its YAML file gives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ctxaudit.bundled import bundled
from ctxaudit.changes import CHANGES, Change
from ctxaudit.config.documents import load_document
from ctxaudit.errors import UsageError
from ctxaudit.language import Code, expression, template

CATEGORIES = "budget", "cache", "history", "retrieval", "tools"
SEVERITIES = "error", "warning", "info"  # worst first
CONFIDENCES = "high", "medium", "low"
THE_WORDS = "{{ remedy.words }}"  # the fix of a rule that has a remedy, and no words of its own
_SINGLE_CODES = "evidence", "only_money", "message", "details", "fix", "risk"

Keys = tuple[str | int, ...]  # the way to a value in a rule's file


@dataclass(frozen=True)
class Rule:
    id: str
    path: Path
    category: str
    scope: str  # call, session, part or prompt
    summary: str
    why: str
    example: str
    params: Mapping[str, Any]
    let: Mapping[str, Code]
    when: Mapping[str, Code]  # worst severity first
    confidence: Mapping[str, Code]  # highest first
    evidence: Code | None
    only_money: Code | None
    message: Code
    details: Code
    fix: Code
    risk: Code | None
    change: Change | None
    change_params: Mapping[str, Code]
    silences: tuple[str, ...]
    severity: str | None = None  # set by the configuration, in place of the one that holds
    # The file and line at which the configuration sets each parameter
    overrides: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def is_built_in(self) -> bool:
        return self.path.is_relative_to(bundled("rules"))

    @cached_property
    def code(self) -> dict[Keys, Code]:
        """Every expression and template."""
        groups = {
            ("let",): self.let,
            ("when",): self.when,
            ("confidence",): self.confidence,
            ("remedy", "with"): self.change_params,
            (): {key: getattr(self, key) for key in _SINGLE_CODES},
        }
        return {
            (*keys, name): code
            for keys, group in groups.items()
            for name, code in group.items()
            if code
        }

    def failure(self, error: Exception, code: Code | None) -> UsageError:
        """Points first at the parameters that the user changed, which are the likelier cause."""
        keys = next((keys for keys, each in self.code.items() if each is code), ())
        document = load_document(self.path)
        if not (place := next(filter(None, self.overrides.values()), None)):
            return document.error(keys, f"rule {self.id} failed: {error}")
        given = ", ".join(f"{name}: {self.params[name]!r}" for name in self.overrides)
        within = f"{self.path}:{document.line_of(keys)}"
        return UsageError(f"{place}: with {given}, rule {self.id} failed: {error} (at {within})")

    @classmethod
    def parse(cls, data: Mapping[str, Any], path: Path) -> "Rule":
        def expressions(found: Mapping[str, Any], *order: str) -> dict[str, Code]:
            return {name: expression(str(found[name])) for name in order or found if name in found}

        confidence = data.get("confidence", "high")
        remedy = data.get("remedy", {})
        return cls(
            id=data["id"],
            path=path,
            category=data["category"],
            scope=data.get("for", "prompt"),
            summary=data.get("summary", ""),
            why=data.get("why", ""),
            example=data.get("example", ""),
            params=data.get("params", {}),
            let=expressions(data.get("let", {})),
            when=expressions(data["when"], *SEVERITIES),
            confidence=expressions(
                {confidence: True} if isinstance(confidence, str) else confidence, *CONFIDENCES
            ),
            evidence=expression(data["evidence"]) if "evidence" in data else None,
            only_money=expression(data["only_money"]) if data.get("only_money") else None,
            message=template(data["message"]),
            details=template(data.get("details", "")),
            fix=template(data.get("fix", THE_WORDS if remedy else "")),
            risk=template(data["risk"]) if "risk" in data else None,
            change=CHANGES[remedy["change"]] if remedy else None,
            change_params=expressions(remedy.get("with", {})),
            silences=tuple(data.get("silences", ())),
        )
