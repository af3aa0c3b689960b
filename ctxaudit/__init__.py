"""Audits LLM prompts: finds context anti-patterns and prices their fixes by replay."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from ctxaudit.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from ctxaudit.api import Finding, Scan

__all__ = ["Finding", "Scan", "UsageError", "scan"]

_Path = str | os.PathLike[str]
_Source = _Path | Mapping[str, Any]


class _Settings(TypedDict, total=False):
    config: _Path
    model: str
    input_format: str
    tokenizer: str
    prices: _Path
    strict: bool
    jobs: int
    since: str | date
    until: str | date
    where: Sequence[str]
    timezone: str
    calls_per_day: float
    rules: Sequence[_Path]
    select: Sequence[str]
    ignore: Sequence[str]
    fail_on: Literal["error", "warning", "info", "never"]
    min_score: int
    max_cost_per_call: float
    baseline: _Path
    max_cost_increase: float
    cost_per: Literal["call", "session", "run"]
    fail_on_text: Literal["removed", "changed", "never"]
    excerpts: bool


def scan(sources: _Source | Iterable[_Source], /, **settings: Unpack[_Settings]) -> "Scan":
    """Audits paths, request bodies or records, as `ctxaudit scan` does.

    The settings are named as in `ctxaudit.yaml`, and are laid over that file's.
    Raises `UsageError` where the command would exit with status 2.
    """
    from ctxaudit import config
    from ctxaudit.api import Scan
    from ctxaudit.pipeline import scan_logs

    for name in settings.keys() - (known := _Settings.__annotations__):
        raise TypeError(f"scan() has no setting {name!r}.{did_you_mean(name, known)}")
    flags = {key: _plain(value) for key, value in settings.items() if value not in (None, "")}
    for name in flags.keys() & {"select", "ignore", "rules", "where"}:
        flags[name] = _many(flags[name])
    file = flags.pop("config", None)
    # The choice of calls is no key of the file, and is checked as the log is read.
    chosen = {name: str(flags.pop(name)) for name in flags.keys() & {"since", "until", "timezone"}}
    where = list(map(str, flags.pop("where", ())))
    if flags:
        config.check(flags)
    flags |= {**chosen, "where": where}
    flags["rules"] = list(map(Path, flags.get("rules", ())))
    flags |= {name: Path(flags[name]) for name in flags.keys() & {"baseline", "prices"}}
    report = scan_logs(_many(sources), config.load(file and Path(file), **flags))
    return Scan(**vars(report.scan))


def _plain(value: Any) -> Any:
    """As a configuration file would hold it."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _many(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | os.PathLike | Mapping) else given


def __getattr__(name: str) -> object:
    """The result's classes load on first use, so that importing the package is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'ctxaudit' has no attribute {name!r}")
    from ctxaudit import api

    return getattr(api, name)
