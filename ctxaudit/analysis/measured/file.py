"""The results file: what `--save` writes and `--results` reads."""

from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ctxaudit.errors import UsageError

VERSION = 1


class _Measurement(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    model: str  # the catalog's name for the one that answered
    date: date


class _PromptMeasurement(_Measurement):
    prompt: str
    sketch: tuple[int, ...]  # of the prompt's fixed text, since its id outlasts edits
    calls: int


class SavedChange(BaseModel):
    model_config = ConfigDict(frozen=True)

    change: str
    params: dict[str, Any]  # all of them, defaults included


class SavedVerdict(_PromptMeasurement):
    changes: tuple[SavedChange, ...]  # made together
    verdict: Literal["safe", "harmful", "inconclusive"]
    mean: float
    low: float
    high: float
    margin: float
    grader: str

    @property
    def subject(self) -> object:
        return self.prompt, self.model, self.changes


class SavedCurve(_PromptMeasurement):
    scores: dict[int, float]  # by place
    chunks: int
    gap: float
    order_matters: bool | None  # None unless the interval settled it

    @property
    def subject(self) -> object:
        return self.prompt, self.model


class SavedLength(_Measurement):
    effective_length: int | None
    falls_off: bool  # a longer prompt was tried, and did worse

    @property
    def subject(self) -> object:
        return self.model


class SavedResults(BaseModel):
    format: Literal["ctxaudit-results"] = "ctxaudit-results"
    version: int = VERSION
    verdicts: list[SavedVerdict] = []
    curves: list[SavedCurve] = []
    lengths: list[SavedLength] = []

    @classmethod
    def read(cls, path: Path) -> "SavedResults":
        try:
            text = path.read_text("utf-8-sig", "replace")
        except OSError as error:
            raise UsageError(f"cannot read the results in {path}: {error.strerror}.") from None
        try:
            version = _Header.model_validate_json(text).version
        except ValidationError:
            raise UsageError(f"{path} is not a file of results, as --save writes.") from None
        if version != VERSION:
            raise UsageError(f"{path} was written by a later ctxaudit. Upgrade to read it.")
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise UsageError(f"{path}: {place}: {first['msg']}.") from None

    def plus(self, newer: "SavedResults") -> "SavedResults":
        """A newer result takes the place of one on the same subject."""
        merged = {}
        for name in "verdicts", "curves", "lengths":
            added = getattr(newer, name)
            subjects = [each.subject for each in added]
            merged[name] = [e for e in getattr(self, name) if e.subject not in subjects] + added
        return SavedResults.model_validate(merged)


class _Header(BaseModel):
    format: Literal["ctxaudit-results"]
    version: int
