"""What an edit did to a request, as a diff."""

import json
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple

from ctxaudit.assembly.sentences import RUN_ON, sentences
from ctxaudit.excerpts import MASK, quote
from ctxaudit.fixing import Rewrite
from ctxaudit.reports.figures import plural

WIDTH = 78
ENOUGH_LINES = 40
LONG_RUN = 7
_CREDENTIALS = "headers", "extra_headers", "authorization", "authorization_token", "api_key"


class Line(NamedTuple):
    sign: str
    depth: int
    text: str
    is_new: bool = False  # the old request has it nowhere, or nowhere after the same line

    @property
    def margin(self) -> str:
        return (self.sign + " " * self.depth)[:30]

    @property
    def shown(self) -> str:
        return str(quote("", self.text, "", RUN_ON if self.is_new else WIDTH - len(self.margin)))

    def __str__(self) -> str:
        return self.margin + self.shown


def hunks(edit: Rewrite) -> Iterator[list[Line]]:
    """Depth is not compared: a string that becomes a block has not changed in every line."""
    bodies = (json.loads(str(body), object_hook=_masked) for body in (edit.before, edit.after))
    before, after = (list(_lines(body)) for body in bodies)
    # A closing bracket has nothing but its depth to be known by.
    old, new = ([(d * (t in ("]", "}")), t) for d, t in side] for side in (before, after))
    known = set(pairwise(old))
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(2):
        hunk = [Line("@@", 0, "")]
        for kind, start, end, new_start, new_end in group:
            if kind == "equal":
                hunk += (Line(" ", *line) for line in after[new_start:new_end])
                continue
            hunk += (Line("-", *line) for line in before[start:end])
            hunk += (
                Line("+", *after[n], (new[n - 1], new[n]) not in known)
                for n in range(new_start, new_end)
            )
        yield hunk


def folded(diff: Iterable[list[Line]]) -> list[Line]:
    """Short, but with every new line: only what was moved or removed is left out."""
    shown, hidden = list[Line](), 0
    for hunk in diff:
        if len(shown) >= ENOUGH_LINES and not any(line.is_new for line in hunk):
            hidden += len(hunk)
            continue
        for run in _runs(hunk):
            rest = Line(run[0].sign, run[-1].depth, f"… {len(run) - 3} more")
            shown += run if len(run) < LONG_RUN else [*run[:3], rest]
    more = Line("…", 1, f"{plural(hidden, 'more line')}; --verbose shows them")
    return [*shown, more] if hidden else shown


def _runs(hunk: list[Line]) -> list[list[Line]]:
    """Lines that were moved or removed together: their start is enough to know them by."""
    runs: list[list[Line]] = []
    for line in hunk:
        if not runs or line.is_new or line.sign != runs[-1][0].sign:
            runs.append([])
        runs[-1].append(line)
    return runs


def _masked(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: MASK if key in _CREDENTIALS else value for key, value in fields.items()}


def _lines(value: Any, label: str = "", depth: int = 0) -> Iterator[tuple[int, str]]:
    """JSON with no commas, and long strings a sentence to a line, so that a diff stays small."""
    compact = json.dumps(value, ensure_ascii=False)
    if depth + len(label + compact) < WIDTH or not isinstance(value, dict | list | str):
        yield depth, label + compact
    elif isinstance(value, str):
        yield depth, f'{label}"""'
        yield from ((depth + 2, piece.rstrip()) for piece in sentences(value))
        yield depth, '"""'
    else:
        is_object = isinstance(value, dict)
        yield depth, label + "[{"[is_object]
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            named = f"{json.dumps(key, ensure_ascii=False)}: " if is_object else ""
            yield from _lines(item, named, depth + 1)
        yield depth, "]}"[is_object]
