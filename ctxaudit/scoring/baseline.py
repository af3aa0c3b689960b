"""An earlier JSON report, read back to compare with."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ctxaudit.analysis.totals import Totals
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.config.trust import uses_network
from ctxaudit.errors import UsageError
from ctxaudit.scoring.fixed_text import FixedText
from ctxaudit.trace import Skipped

VERSION = 1
MAX_BYTES = 100 * 2**20  # a larger file is a log, and is not loaded to find that out


class _Part(BaseModel):
    """Names only the keys that a comparison needs, so that reports may gain others."""

    model_config = ConfigDict(frozen=True, from_attributes=True, allow_inf_nan=False)


class Volume(_Part):
    unit: Literal["month", "1,000 calls"]
    calls: float = Field(gt=0)


class KnownMethod(_Part):
    name: str


class KnownCounting(_Part):
    tokenizer: str
    methods: Sequence[KnownMethod] = ()

    @property
    def setting(self) -> str:
        """In the first release, `auto` took any hub model's tokenizer that was on disk."""
        took_any = self.tokenizer == "auto" and any(uses_network(m.name) for m in self.methods)
        return "local" if took_any else self.tokenizer


class KnownFinding(_Part):
    rule: str
    prompt: str
    severity: Literal["error", "warning", "info"]
    costly: bool
    calls: int = Field(gt=0)
    message: str
    saving_usd: float | None


class KnownPrompt(_Part):
    id: str
    models: Sequence[str]
    totals: Totals
    zones: Mapping[str, int]
    sketch: Sequence[int]
    fixed_text: FixedText | None = None  # the first release kept none


class Snapshot(_Part):
    score: int
    totals: Totals
    zones: Mapping[str, int]
    projection: Volume
    findings: Sequence[KnownFinding]
    prompts: Sequence[KnownPrompt]
    counting: KnownCounting
    price_date: date
    price_list: str | None = None
    notes: Sequence[str]
    skipped: Sequence[Skipped]
    alert: str | None = None
    rules: Sequence[str] | None = None  # a report need not name them

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if {finding.prompt for finding in self.findings} - {prompt.id for prompt in self.prompts}:
            raise ValueError("a finding's prompt is not among the prompts")
        return self

    def ran(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules

    def imposed_on(self, settings: Settings) -> Settings:
        """Settings that count and price another log as this one was."""
        mine, asked = self.counting.setting, settings.tokenizer
        # A stored file alone must not make us send prompts to a provider.
        is_strangers = not settings.is_trusted and ("baseline",) in settings.places
        needs_consent = mine == "api" or (is_strangers and uses_network(mine))
        if asked != mine and (asked != "auto" or needs_consent):
            raise UsageError(
                f"the report to compare with was counted with {mine!r}, and both sides must be"
                f" counted alike: pass --tokenizer {mine}, or save the report again."
            )
        if settings.price_date not in (None, self.price_date):
            raise settings.error(
                ("price_date",),
                f"the report to compare with was priced as on {self.price_date}, and both sides"
                " must be priced alike: remove price_date, or save the report again.",
            )
        prices = self._price_file(settings)
        return replace(settings, tokenizer=mine, price_date=self.price_date, prices=prices)

    def _price_file(self, settings: Settings) -> Path | None:
        if self.price_list == Catalog(settings).price_list_id:
            return settings.prices
        if self.price_list:
            raise settings.error(
                ("prices",),
                "the report to compare with was priced from a price file that is not in use, and"
                " both sides must be priced alike: pass that file with --prices, or save the"
                " report again.",
            )
        logging.getLogger("ctxaudit").warning(
            f"ctxaudit: {settings.prices} is not used, since the report to compare with was priced"
            " from the built-in list. To use it, save the report again."
        )
        return None


def read_baseline(path: Path) -> Snapshot:
    snapshot = read_report(path)
    if snapshot is None:
        raise UsageError(
            f"{path}: not a report of ctxaudit scan. Save one with:"
            " ctxaudit scan LOG --output baseline.json"
        )
    return snapshot


def read_report(path: Path) -> Snapshot | None:
    """None for a file of another kind, such as a log."""
    data = _object_with_version(path)
    if data is None:
        return None
    version = data["schema_version"]
    if isinstance(version, int) and version > VERSION:
        raise UsageError(
            f"{path}: this report is of version {version}, and this ctxaudit reads version"
            f" {VERSION}. Upgrade ctxaudit."
        )
    if "findings" not in data:
        return None
    try:
        snapshot = Snapshot.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "findings"
        raise UsageError(f"{path}: damaged report: {where!r}: {first['msg']}.") from None
    least = 1 if data.get("budgets") is None else 0  # a review may find no prompt
    if min([snapshot.totals.calls, *(each.totals.calls for each in snapshot.prompts)]) < least:
        raise UsageError(f"{path}: damaged report: totals.calls must be {least} or more.")
    return snapshot


def _object_with_version(path: Path) -> dict[str, Any] | None:
    try:
        data = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and "schema_version" in data else None
