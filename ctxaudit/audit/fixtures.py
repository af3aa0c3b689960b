"""Runs a rule on the logs that it must fire on, and on those that it must not."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ctxaudit import config
from ctxaudit.analysis.log import Log
from ctxaudit.assembly import load
from ctxaudit.audit.finding import Diagnosis
from ctxaudit.audit.result import Result, audit
from ctxaudit.audit.rule import Rule
from ctxaudit.audit.rulebook import all_rules, check_names, configured, is_selected, rule_files
from ctxaudit.bundled import bundled
from ctxaudit.config import Settings
from ctxaudit.config.documents import load_document
from ctxaudit.config.trust import distrusted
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


def first_finding(rule: Rule, settings: Settings) -> tuple[Diagnosis, Log] | None:
    """On a firing fixture, if the rule has one."""
    # A fixture is made for the rule's own thresholds, and may not reach the configured ones.
    as_written = Rule.parse(load_document(rule.path).data, rule.path)
    folders = filter(rule.path.is_relative_to, [bundled("rules"), *settings.rules])
    for fixture in (path for folder in folders for path in _fixtures(rule, folder, "fires*")):
        for each in rule, as_written:
            with suppress(UsageError):  # `rules test` says what is wrong with it
                result = _run(each, fixture, rule.silences)
                if result.findings:
                    return result.findings[0], result.log
    return None


def _outcomes(rule: Rule, folder: Path, rules: dict[str, Rule]) -> list[Outcome]:
    paths = _fixtures(rule, folder, "fires*", "near-miss*")
    return [Outcome(path, _failure(rule, path, rules)) for path in paths]


def _fixtures(rule: Rule, folder: Path, *patterns: str) -> Iterator[Path]:
    for root in folder, Path(os.path.normpath(folder / "..")):
        for pattern in patterns:
            yield from sorted((root / "fixtures" / rule.id).glob(pattern))


def _run(rule: Rule, fixture: Path, rule_ids: Collection[str]) -> Result:
    # Only the fixture's own configuration counts, so that it passes from any folder.
    own = fixture.with_name("ctxaudit.yaml")
    settings = replace(distrusted(config.load(own)) if own.is_file() else Settings(), strict=True)
    return audit(load([str(fixture)], settings), [configured(rule, settings, rule_ids)], settings)


def _failure(rule: Rule, fixture: Path, rules: dict[str, Rule]) -> str | None:
    try:
        result = _run(rule, fixture, rules)
    except UsageError as error:
        return str(error)
    if rule.id in result.unchecked:
        return f"not checked: it needs {result.unchecked[rule.id]}"
    if fixture.name.startswith("fires"):
        return None if result.findings else "it did not fire"
    return f"it fired: {result.findings[0].message}" if result.findings else None
