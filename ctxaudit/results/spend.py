"""Breakdowns of the bill, with labels that are safe to print."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import PureWindowsPath

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.totals import CallSums
from ctxaudit.assembly.keys import time_zone
from ctxaudit.attribution import Keys, Share, Spending, shares_of
from ctxaudit.audit import Conclusions, Result
from ctxaudit.excerpts import clean
from ctxaudit.trace import Call

Breakdowns = dict[Keys, list[Share]]


def breakdowns_of(
    spending: Spending, wanted: Sequence[Keys], bill: CallSums, conclusions: Conclusions
) -> Breakdowns:
    def safe(key: str, value: str | None) -> str | None:
        if value and key == "session":
            assert isinstance(conclusions, Result)  # only an undivided log names every session
            return session_name(value, conclusions.log)
        return value and clean(value)

    return {
        keys: [
            share._replace(values=tuple(map(safe, keys, share.values)))
            for share in shares_of(spending.breakdowns[keys], keys, bill, conclusions)
        ]
        for keys in wanted
    }


def session_name(session: str, log: Log) -> str:
    """An id is often a person's. Without excerpts, the number of its first call stands for it."""
    if log.catalog.settings.excerpts:
        return clean(session)
    return f"#{log.derived(_first_calls)[session].number + 1}"


def session_notes(log: Log) -> dict[str, str]:
    """By a session's name, what its owner will know it by: its project and its first day."""
    zone, notes = time_zone(log.catalog.settings.timezone), {}
    for session, call in log.derived(_first_calls).items():
        day = "" if call.time is None else f"{datetime.fromtimestamp(call.time, zone):%b %d}"
        notes[session_name(session, log)] = clean(f"{day} {folder_name(call.project)}").strip()
    return notes


def folder_name(project: str) -> str:
    return PureWindowsPath(project).name or project  # it takes either kind of slash


def _first_calls(log: Log) -> dict[str, Call]:
    return {call.session: call for call in reversed(log.trace.calls)}
