"""Everything that a user can set, from a configuration file or a flag."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ctxaudit.errors import UsageError


@dataclass(frozen=True)
class Suppression:
    """Hides the findings that match every field that is given."""

    reason: str
    rule: str | None = None
    prompt: str | None = None
    path: str | None = None  # a file, a folder or a glob

    def covers(self, file: str) -> bool:
        """Whether a log's name, however it was typed, is within `path`."""
        if self.path is None:
            return True
        file, path = (
            each if "://" in each else os.path.realpath(each) for each in (file, self.path)
        )
        return file == path or fnmatch(file, path) or fnmatch(file, f"{path.rstrip('/')}/*")


@dataclass(frozen=True)
class DeclaredZone:
    """Where an application puts retrieved text or memory, by the text around it."""

    zone: str
    start: str
    end: str = ""
    separator: str = ""  # between chunks


@dataclass(frozen=True)
class Settings:
    # Reading
    model: str | None = None
    input_format: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)  # record field to dotted path
    zones: tuple[DeclaredZone, ...] = ()
    strict: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    # The calls to report, as the flags give them
    since: str | None = None
    until: str | None = None
    where: tuple[str, ...] = ()
    timezone: str | None = None
    # Counting and pricing
    tokenizer: str = "auto"
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    prices: Path | None = None  # a price file, which comes before the built-in list
    price_date: date | None = None  # prices every call on this date instead of its own
    calls_per_day: float | None = None
    # Rules
    rules: tuple[Path, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    severities: Mapping[str, str] = field(default_factory=dict)
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    suppressions: tuple[Suppression, ...] = ()
    # A finding about money alone is a warning only from this share of the bill and this much a
    # month, or from `large_saving_usd` a month whatever its share.
    min_saving_share: float = 0.01
    min_saving_usd: float = 0.5
    large_saving_usd: float = 100
    reranker: str | None = None  # a cross-encoder, to rank the chunks that have no score
    results: Path | None = None  # of `verify` and `probe`
    # Gates and output
    fail_on: str = "error"
    min_score: int | None = None
    max_cost_per_call: float | None = None
    baseline: Path | None = None
    max_cost_increase: float | None = None
    cost_per: str = "call"  # what the two cost gates compare
    fail_on_text: str = "never"
    excerpts: bool = True
    source: Path | None = field(default=None, compare=False)  # the configuration file
    is_trusted: bool = field(default=True, compare=False)  # that file was named, not found
    # The file and line of each setting that came from a file
    places: Mapping[tuple[str | int, ...], str] = field(
        default_factory=dict, compare=False, repr=False
    )

    def without_baseline(self) -> "Settings":
        return replace(self, baseline=None, max_cost_increase=None, fail_on_text="never")

    def error(self, keys: tuple[str | int, ...], message: str) -> UsageError:
        """Blames a setting, such as `("ignore", RULE)` or `("params", RULE, NAME)`."""
        place = self.places.get(keys)
        return UsageError(f"{place}: {message}" if place else message)
