"""Loads the rules, and applies the configuration to them."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import yaml

from ctxaudit.audit.rule import CATEGORIES, Rule
from ctxaudit.bundled import bundled
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError, did_you_mean


def rule_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".yaml", ".yml"))


def all_rules(settings: Settings) -> dict[str, Rule]:
    paths = rule_files(bundled("rules"))
    rules = [Rule.parse(yaml.load(path.read_bytes(), yaml.CSafeLoader), path) for path in paths]
    return {rule.id: rule for rule in rules}


def selected_rules(settings: Settings) -> list[Rule]:
    """The rules to run, with the configured severities and parameters."""
    rules = all_rules(settings)
    _require_known([*settings.select, *settings.ignore], [*rules, *CATEGORIES])
    _require_known([*settings.severities, *settings.params], rules)
    _require_known(filter(None, (entry.rule for entry in settings.suppressions)), rules)
    return [_configured(rule, settings) for rule in rules.values() if _is_selected(rule, settings)]


def _require_known(names: Iterable[str], known: Collection[str], what: str = "rule") -> None:
    for name in names:
        if name not in known:
            raise UsageError(f"there is no {what} '{name}'.{did_you_mean(name, known)}")


def _is_selected(rule: Rule, settings: Settings) -> bool:
    """A rule's own id outweighs its category; between equals, ignoring wins."""
    for name in rule.id, rule.category:
        if name in settings.ignore or name in settings.select:
            return name not in settings.ignore
    return not settings.select


def _configured(rule: Rule, settings: Settings) -> Rule:
    params = settings.params.get(rule.id, {})
    _require_known(params, rule.params, f"parameter of {rule.id} called")
    return replace(
        rule, params={**rule.params, **params}, severity=settings.severities.get(rule.id)
    )
