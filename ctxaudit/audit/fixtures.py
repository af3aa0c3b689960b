"""Runs a rule on the logs that it must fire on, and on those that it must not."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ctxaudit import config
from ctxaudit.assembly import load
from ctxaudit.audit.result import audit
from ctxaudit.audit.rule import Rule
from ctxaudit.audit.rulebook import all_rules, check_names, configured, is_selected, rule_files
from ctxaudit.bundled import bundled
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError


@dataclass(frozen=True)
class Outcome:
    fixture: Path
    failure: str | None


def try_rules(
    settings: Settings, only: Path | None, select: tuple[str, ...]
) -> dict[str, list[Outcome]]:
    """The outcomes by rule id: for one folder of rules, or else for all."""
    rules = all_rules(settings, check_built_in=True)
    chosen = Settings(select=select)
    check_names(chosen, rules)
    tried = {}
    for folder in [only] if only else [bundled("rules"), *settings.rules]:
        paths = {path.resolve() for path in rule_files(folder)}
        for rule in rules.values():
            if rule.path.resolve() in paths and is_selected(rule, chosen):
                tried[rule.id] = _outcomes(rule, folder, rules)
    return tried


def _outcomes(rule: Rule, folder: Path, rules: dict[str, Rule]) -> list[Outcome]:
    return [
        Outcome(path, _failure(rule, path, rules))
        for root in (folder, Path(os.path.normpath(folder / "..")))
        for pattern in ("fires*", "near-miss*")
        for path in sorted((root / "fixtures" / rule.id).glob(pattern))
    ]


def _failure(rule: Rule, fixture: Path, rules: dict[str, Rule]) -> str | None:
    # Only the fixture's own configuration counts, so that it passes from any folder.
    own = fixture.with_name("ctxaudit.yaml")
    try:
        settings = replace(config.load(own) if own.is_file() else Settings(), strict=True)
        trace = load([str(fixture)], settings)
        result = audit(trace, [configured(rule, settings, rules)], settings)
    except UsageError as error:
        return str(error)
    if rule.id in result.unchecked:
        return f"not checked: it needs {result.unchecked[rule.id]}"
    if fixture.name.startswith("fires"):
        return None if result.findings else "it did not fire"
    return f"it fired: {result.findings[0].message}" if result.findings else None
