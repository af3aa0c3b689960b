"""What `fix` changed and what it left, with a diff."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.excerpts import clean, safe_skips
from ctxaudit.fixing import Edit, Fixed
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import money, percent, plural
from ctxaudit.reports.remedies import described
from ctxaudit.reports.request_diff import Line, folded, hunks
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.style import hanging

PROMPTS_SHOWN = 5
_DIFF_STYLES = {"+": "green", "-": "red", "@@": "cyan"}


def fix_data(fixed: Fixed, output: str | None, *, verbose: bool, excerpts: bool) -> dict[str, Any]:
    return {
        "output": output,
        "calls": fixed.calls,
        "written": fixed.written,
        "duplicates": fixed.duplicates,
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
            {
                "file": clean(edit.call.file),
                "line": edit.call.line,
                "lines": list(map(str, _diff(edit))),
            }
            for edit in (_shown(fixed, verbose) if excerpts else ())
        ],
    }


def fix_text(
    fixed: Fixed, output: str | None, *, verbose: bool, excerpts: bool
) -> Iterator[RenderableType]:
    for edit in _shown(fixed, verbose) if excerpts and (verbose or not output) else ():
        yield Text(f"--- {clean(edit.call.file)}:{edit.call.line}", "bold")
        for line in _diff(edit) if verbose else folded(hunks(edit)):
            style = _DIFF_STYLES.get(line.sign, "dim")
            yield hanging(Text(line.margin, style), Text(line.shown, style))
        yield ""
    for name, what, risk in dict.fromkeys(
        (made.rule or made.remedy.change.name, described(made.remedy), made.risk)
        for made in fixed.made
    ):
        words = what + (f" Risk: {risk}" if risk else "")
        yield hanging(Text("fixed ", "bold green"), Text(clean(f"{name}: {words}")))
    for rule, reason in dict.fromkeys((left.rule, left.reason) for left in fixed.left):
        yield hanging(Text("left  ", "bold yellow"), Text(clean(f"{rule}: {reason}")))
    for skip in skip_lines(fixed.skipped, verbose):
        yield hanging(Text("skip  ", "bold yellow"), Text(skip))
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
    if output and fixed.duplicates:
        yield f"Left out {plural(fixed.duplicates, 'duplicate record')}."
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


def _diff(edit: Edit) -> list[Line]:
    return [line for hunk in hunks(edit) for line in hunk]
