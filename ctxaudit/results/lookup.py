"""Finds the call that a user means by FILE[:LINE]."""

import os
import re

from ctxaudit.errors import UsageError
from ctxaudit.trace import Call, Trace


def split_place(place: str) -> tuple[str, int | None]:
    found = None if os.path.lexists(place) else re.fullmatch(r"(.+):(\d{1,18})", place)
    return (found[1], int(found[2])) if found else (place, None)


def calls_at(trace: Trace, file: str, line: int | None) -> list[Call]:
    """The calls on a line, or with none all of them, in the order they were made."""
    if calls := [call for call in trace.reported if line in (None, call.line)]:
        return calls
    assert line is not None
    reason = next((skip.reason for skip in trace.skipped if skip.line == line), None)
    problem = f"this line was skipped ({reason})" if reason else "no call starts on this line"
    lines = {call.line for call in trace.reported}
    before = max((each for each in lines if each < line), default=None)
    after = min((each for each in lines if each > line), default=None)
    nearest = " or ".join(str(each) for each in (before, after) if each is not None)
    raise UsageError(f"{file}:{line}: {problem}. Try line {nearest}.")


def choose(calls: list[Call], number: int | None) -> int:
    """The position of the call with that number, counting from 1, or else of the largest."""
    if number is None:
        return max(range(len(calls)), key=lambda position: calls[position].input_tokens)
    if number > len(calls):
        raise UsageError(f"--call {number}: the last call there is number {len(calls):,}.")
    return number - 1
