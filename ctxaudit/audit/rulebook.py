"""Loads the rules, and applies the configuration to them."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctxaudit.audit.mistakes import Mistake, mistakes, unknown
from ctxaudit.audit.rule import CATEGORIES, Keys, Rule
from ctxaudit.bundled import bundled
from ctxaudit.changes import CHANGES
from ctxaudit.config import Settings
from ctxaudit.config.documents import Document, load_document, text_of
from ctxaudit.errors import UsageError

VERSION = 1
SCHEMA = Path(__file__).with_name("rule.schema.json")

_KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a mapping",
}


def rule_files(folder: Path) -> list[Path]:
    """The YAML files under a folder, other than fixtures, configuration and hidden ones."""

    def is_rule(path: Path) -> bool:
        aside = any(part == "fixtures" or part[0] == "." for part in path.relative_to(folder).parts)
        return path.suffix.lower() in (".yaml", ".yml") and path.stem != "ctxaudit" and not aside

    return sorted(filter(is_rule, folder.rglob("*")))


def all_rules(settings: Settings, *, check_built_in: bool = False) -> dict[str, Rule]:
    """The built-in rules and the user's. Ours are checked only on request, to start quickly."""
    paths = {
        os.path.realpath(path): (path, check_built_in) for path in rule_files(bundled("rules"))
    }
    for path in _users_files(settings):
        paths.setdefault(os.path.realpath(path), (path, True))
    rules: dict[str, Rule] = {}
    unchecked = []
    for path, needs_check in paths.values():
        document = load_document(path)
        if needs_check:
            _check_shape(document, rules)
            unchecked.append(document)
        rules[document.data["id"]] = Rule.parse(document.data, path)
    found = [
        (str(document.path), _line(document, mistake), mistake.message)
        for document in unchecked
        for mistake in mistakes(rules[document.data["id"]], rules)
    ]
    if found:
        raise UsageError("\n".join("{}:{}: {}".format(*each) for each in sorted(set(found))))
    return rules


def configured_rules(settings: Settings) -> dict[str, Rule]:
    """Every rule, with the configured severities and parameters."""
    rules = all_rules(settings)
    check_names(settings, rules)
    return {name: configured(rule, settings, rules) for name, rule in rules.items()}


def check_names(settings: Settings, rules: Collection[str]) -> None:
    for key in "select", "ignore":
        _require(
            settings, (key,), getattr(settings, key), [*rules, *CATEGORIES], "rule or category"
        )
    for key in "severities", "params":
        _require(settings, (key,), getattr(settings, key), rules, "rule")
    for index, entry in enumerate(settings.suppressions):
        if entry.rule and entry.rule not in rules:
            raise settings.error(
                ("suppressions", index, "rule"), unknown("rule", entry.rule, rules)
            )


def selected_rules(settings: Settings) -> list[Rule]:
    rules = [rule for rule in configured_rules(settings).values() if is_selected(rule, settings)]
    if not rules:
        raise settings.error(
            ("ignore",), "no rule is left to run: all that are selected are ignored."
        )
    return rules


def is_selected(rule: Rule, settings: Settings) -> bool:
    """A rule's own id outweighs its category; between equals, ignoring wins."""
    for name in rule.id, rule.category:
        if name in settings.ignore or name in settings.select:
            return name not in settings.ignore
    return not settings.select


def _users_files(settings: Settings) -> Iterator[Path]:
    for folder in settings.rules:
        if not folder.is_dir():
            raise settings.error(("rules",), f"there is no folder of rules at {folder}.")
        if not (files := rule_files(folder)):
            raise settings.error(("rules",), f"{folder} holds no rule: a rule is a .yaml file.")
        yield from files


def _check_shape(document: Document, earlier: Mapping[str, Rule]) -> None:
    data = document.data
    document.refuse_newer_than(VERSION)
    document.validate(json.loads(SCHEMA.read_bytes()))
    name = data["id"]
    if name in earlier or name in CATEGORIES:
        holder = earlier[name].path if name in earlier else "a category"
        raise document.error(["id"], f"the id '{name}' is taken by {holder}.")
    if "remedy" in data and (change := data["remedy"]["change"]) not in CHANGES:
        raise document.error(["remedy", "change"], unknown("change", change, CHANGES))


def _line(document: Document, mistake: Mistake) -> int:
    """The value's first line that shows the mistake: a value runs on while lines are indented."""
    start = document.line_of(mistake.keys)
    lines = text_of(document.path.read_bytes()).split("\n")[start - 1 :]
    indents = [len(line) - len(line.lstrip()) for line in lines]
    for offset, line in enumerate(lines):
        if offset and line.strip() and indents[offset] <= indents[0]:
            break
        if re.search(rf"(?<!\w){re.escape(mistake.near)}(?!\w)" if mistake.near else "", line):
            return start + offset
    return start


def _require(
    settings: Settings, keys: Keys, names: Iterable[str], known: Collection[str], what: str
) -> None:
    for name in names:
        if name not in known:
            raise settings.error((*keys, name), unknown(what, name, known))


def configured(rule: Rule, settings: Settings, rule_ids: Collection[str]) -> Rule:
    given: Mapping[str, Any] = settings.params.get(rule.id, {})
    keys = "params", rule.id
    _require(settings, keys, given, rule.params, f"parameter of {rule.id} called")
    for name, value in given.items():
        kind = _KINDS.get(type(rule.params[name]))
        if kind and kind != _KINDS.get(type(value)):
            raise settings.error(
                (*keys, name), f"'{name}' of {rule.id} must be {kind}, not {value!r}."
            )
        if kind == "a number" and (wanted := _out_of_range(rule, name, value)):
            raise settings.error(
                (*keys, name), f"'{name}' of {rule.id} must be {wanted}, not {value!r}."
            )
    rule = replace(
        rule,
        params={**rule.params, **given},
        severity=settings.severities.get(rule.id),
        overrides={name: settings.places.get((*keys, name), "") for name in given},
    )
    if given and (found := mistakes(rule, rule_ids)):
        raise settings.error((*keys, found[0].keys[-1]), found[0].message)
    return rule


def _out_of_range(rule: Rule, name: str, value: float) -> str | None:
    """What the value should be. Only our own rules' parameters say by name what they hold."""
    if not rule.is_built_in:
        return None
    if name.endswith("share"):
        return None if 0 <= value <= 1 else "from 0 to 1"
    is_count = type(rule.params[name]) is int and not name.endswith("tokens")
    least = 1 if is_count and name.startswith("min_") else 0
    return None if value >= least else f"{least} or more"


def bearing_on_savings(rules: Sequence[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.change or rule.silences]
