"""Finds the configuration file, and lays the flags over it."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from ctxaudit.config.documents import Document, load_document
from ctxaudit.config.pyproject import load_section
from ctxaudit.config.settings import DeclaredZone, Settings, Suppression
from ctxaudit.config.trust import distrusted
from ctxaudit.errors import UsageError

VERSION = 1
SCHEMA = Path(__file__).with_name("config.schema.json")

_ADDED_TO = ("ignore", "rules")
_PLACE_DEPTH = 3  # reaches models.NAME.like and params.RULE.NAME


def load(path: Path | None = None, **flags: Any) -> Settings:
    """The settings of `path`, or else of the nearest file. A flag that is `None` or empty is unset.

    A flag replaces the file's value, except that `ignore` and `rules` add to it.
    """
    document = _read(path) if path else _nearest(Path.cwd())
    settings = _settings(document) if document else Settings()
    given: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in flags.items()
        if value not in (None, "", (), [], {})
    }
    # Naming a rule on the command line outranks the file's ignoring it.
    ignored = tuple(rule for rule in settings.ignore if rule not in given.get("select", ()))
    settings = replace(settings, ignore=ignored)
    places = {
        keys: place
        for keys, place in settings.places.items()
        if keys[0] not in given or (keys[0] in _ADDED_TO and len(keys) > 1)
    }
    for key in given.keys() & _ADDED_TO:
        given[key] = tuple(dict.fromkeys((*getattr(settings, key), *given[key])))
    settings = replace(settings, places=places, **given)
    return settings if path else distrusted(settings)


def check(values: Mapping[str, Any]) -> None:
    """That settings which come from no file would be valid in one."""
    from ctxaudit.config.violations import violations  # jsonschema is slow to import

    for _, message in violations(values, json.loads(SCHEMA.read_bytes())):
        raise UsageError(message)


def _read(path: Path) -> Document | None:
    return (
        load_section(path, required=True) if path.suffix.lower() == ".toml" else load_document(path)
    )


def _nearest(start: Path) -> Document | None:
    for folder in (start, *start.parents):
        here = Path(os.path.relpath(folder))
        for path in (here / "ctxaudit.yaml", here / "ctxaudit.yml"):
            if path.is_file():
                return load_document(path)
        if (here / "pyproject.toml").is_file() and (found := load_section(here / "pyproject.toml")):
            return found
    return None


def _settings(document: Document) -> Settings:
    _check(document)
    folder = document.path.parent
    values: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in document.data.items()
        if key != "version"
    }
    values["rules"] = tuple(folder / path for path in values.get("rules", ()))
    values["zones"] = tuple(DeclaredZone(**entry) for entry in values.get("zones", ()))
    values["suppressions"] = tuple(
        Suppression(**entry | ({"path": _within(folder, entry["path"])} if "path" in entry else {}))
        for entry in values.get("suppressions", ())
    )
    for name in {"baseline", "prices", "results"} & values.keys():
        values[name] = folder / values[name]
    if "price_date" in values:
        values["price_date"] = date.fromisoformat(values["price_date"])
    for holder in (values, *values.get("models", {}).values()):
        if holder.get("tokenizer", "").startswith("hf:."):
            holder["tokenizer"] = f"hf:{(folder / holder['tokenizer'][3:]).resolve()}"
    places = dict(_places(document, document.data, (), ()))
    return Settings(**values, source=document.path, places=places)


def _check(document: Document) -> None:
    document.refuse_newer_than(VERSION)
    document.validate(json.loads(SCHEMA.read_bytes()))
    for index, entry in enumerate(document.data.get("suppressions", ())):
        if entry.keys() == {"reason"}:
            message = "a suppression needs a 'rule', a 'prompt' or a 'path' to match."
            raise document.error(["suppressions", index], message)


def _within(folder: Path, pattern: str) -> str:
    return pattern if "://" in pattern else os.path.normpath(folder / pattern)


def _places(
    document: Document, value: Any, keys: tuple[str | int, ...], route: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Where each setting was written. A name in a list goes by that name, not by its index."""
    if keys:
        yield keys, f"{document.path}:{document.line_of(route)}"
    if len(keys) < _PLACE_DEPTH and isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            key = item if isinstance(step, int) and isinstance(item, str) else step
            yield from _places(document, item, (*keys, key), (*route, step))
