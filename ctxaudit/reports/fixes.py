"""What `fix` changed and what it left, with a diff."""

import json
from collections.abc import Iterator
from difflib import unified_diff
from inspect import getdoc
from itertools import groupby, islice
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.assembly.sentences import sentences
from ctxaudit.fixing import Edit, Fixed
from ctxaudit.replay import dollars
from ctxaudit.reports.excerpts import MASK, clean, quote
from ctxaudit.reports.figures import money, percent, plural
from ctxaudit.reports.skips import safe_skips, skip_lines
from ctxaudit.reports.style import hanging

DIFF_WIDTH = 78
DIFF_LINES = 40
PROMPTS_SHOWN = 5
_CREDENTIALS = "headers", "extra_headers", "authorization", "authorization_token", "api_key"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def fix_data(fixed: Fixed, output: str | None, *, verbose: bool, excerpts: bool) -> dict[str, Any]:
    return {
        "output": output,
        "calls": fixed.calls,
        "written": fixed.written,
        "rewritten": len(fixed.edits),
        "cost_usd": dollars(fixed.cost),
        "saving_usd": None if fixed.cost is None else dollars(fixed.saving),
        "changed": [
            {"rule": rule, "prompt": clean(prompt), "change": remedy.change.name, "risk": risk}
            for rule, prompt, remedy, risk in fixed.made
        ],
        "left": [left._asdict() for left in fixed.left],
        "skipped": safe_skips(fixed.skipped),
        "diffs": [
            {"file": clean(edit.call.file), "line": edit.call.line, "lines": list(_diff(edit))}
            for edit in (_shown(fixed, verbose) if excerpts else ())
        ],
    }


def fix_text(
    fixed: Fixed, output: str | None, *, verbose: bool, excerpts: bool
) -> Iterator[RenderableType]:
    for edit in _shown(fixed, verbose) if excerpts and (verbose or not output) else ():
        yield Text(f"--- {clean(edit.call.file)}:{edit.call.line}", "bold")
        lines = _diff(edit) if verbose else _folded(_diff(edit))
        for line in islice(lines, None if verbose else DIFF_LINES):
            yield Text(line, _DIFF_STYLES.get(line[0], "dim"), no_wrap=True)
        if hidden := sum(1 for _ in lines):
            yield Text(f"… {plural(hidden, 'more line')}; --verbose shows them", "dim")
        yield ""
    for name, what, risk in dict.fromkeys(
        (made.rule or made.remedy.change.name, getdoc(made.remedy.change.apply), made.risk)
        for made in fixed.made
    ):
        words = (what or "").partition("\n")[0] + (f" Risk: {risk}" if risk else "")
        yield hanging(Text("fixed ", "bold green"), Text(clean(f"{name}: {words}")))
    for rule, reason in dict.fromkeys((left.rule, left.reason) for left in fixed.left):
        yield hanging(Text("left  ", "bold yellow"), Text(clean(f"{rule}: {reason}")))
    for line in skip_lines(fixed.skipped, verbose):
        yield hanging(Text("skip  ", "bold yellow"), Text(line))
    yield Text(" ".join(_summary(fixed, output)))


def _summary(fixed: Fixed, output: str | None) -> Iterator[str]:
    if not fixed.edits:
        yield f"Nothing to rewrite in {plural(fixed.calls, 'call')}."
    else:
        verb = "Rewrote" if output else "Would rewrite"
        yield f"{verb} {len(fixed.edits):,} of {plural(fixed.calls, 'request')}."
    if fixed.cost and fixed.saving > 0:
        saved, cost = money(dollars(fixed.saving)), money(dollars(fixed.cost))
        yield f"By replay, that saves {saved} of {cost} ({percent(fixed.saving / fixed.cost)})."
    if output:
        yield f"Wrote {plural(fixed.written, 'request')} to {clean(output)}."
    elif fixed.edits:
        yield "Write them with --output FILE."
    if missing := fixed.calls - fixed.written:
        yield f"The log does not hold {plural(missing, 'request')} as sent."


def _shown(fixed: Fixed, verbose: bool) -> list[Edit]:
    """Every edit, or one for each of the first prompts."""
    edits = [edit for _, edit in sorted(fixed.edits.items())]
    if verbose:
        return edits
    examples: dict[str, Edit] = {}
    for edit in edits:
        examples.setdefault(edit.call.prompt, edit)
    return list(examples.values())[:PROMPTS_SHOWN]


def _diff(edit: Edit) -> Iterator[str]:
    bodies = (json.loads(str(body), object_hook=_masked) for body in (edit.before, edit.after))
    before, after = (list(_lines(body)) for body in bodies)
    for line in islice(unified_diff(before, after, n=2, lineterm=""), 2, None):
        text = line[1:].lstrip(" ")
        margin = line[: len(line) - len(text)][:30]
        yield (
            "@@" if line[0] == "@" else margin + str(quote("", text, "", DIFF_WIDTH - len(margin)))
        )


def _folded(lines: Iterator[str]) -> Iterator[str]:
    """A long run of added or removed lines is a move: its start is enough to know it by."""
    for sign, group in groupby(lines, lambda line: line[0]):
        run = list(group)
        yield from run if len(run) < 7 else [*run[:3], f"{sign}     … {len(run) - 3} more"]


def _masked(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: MASK if key in _CREDENTIALS else value for key, value in fields.items()}


def _lines(value: Any, label: str = "", indent: str = "") -> Iterator[str]:
    """JSON with no commas, and long strings a sentence to a line, so that a diff stays small."""
    compact = json.dumps(value, ensure_ascii=False)
    if len(indent + label + compact) < DIFF_WIDTH or not isinstance(value, dict | list | str):
        yield indent + label + compact
    elif isinstance(value, str):
        yield f'{indent}{label}"""'
        yield from (f"{indent}  {piece.rstrip()}" for piece in sentences(value))
        yield f'{indent}"""'
    else:
        is_object = isinstance(value, dict)
        yield indent + label + "[{"[is_object]
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            named = f"{json.dumps(key, ensure_ascii=False)}: " if is_object else ""
            yield from _lines(item, named, indent + " ")
        yield indent + "]}"[is_object]
