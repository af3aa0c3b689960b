"""What `fix` changed and what it left, with a diff."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ctxaudit.excerpts import clean, safe_skips
from ctxaudit.fixing import Fix, Rewrite
from ctxaudit.fixing.choice import EXTRACT
from ctxaudit.fixing.verified import RESULTS
from ctxaudit.replay import dollars
from ctxaudit.reports.figures import money, percent, plural
from ctxaudit.reports.request_diff import Line, folded, hunks
from ctxaudit.reports.skips import skip_lines
from ctxaudit.reports.style import hanging

PROMPTS_SHOWN = 5
_DIFF_STYLES = {"+": "green", "-": "red", "@@": "cyan"}


def fix_data(fixed: Fix, output: str | None, *, verbose: bool, excerpts: bool) -> dict[str, Any]:
    before, effects = fixed.evaluation.before, fixed.evaluation.effects.items()
    made = ((e.label, e.prompt, e.name, effect.risk) for e, effect in effects if effect.changed)
    return {
        "output": output,
        "calls": len(fixed.trace.reported),
        "written": fixed.writable,
        "duplicates": fixed.trace.duplicates,
        "rewritten": len(fixed.rewrites),
        "cost_usd": dollars(before.cost) if before else None,
        "saving_usd": dollars(fixed.evaluation.saving),
        "changed": [
            {
                "rule": None if label in (EXTRACT, RESULTS) else label,
                "prompt": clean(prompt or ""),
                "change": change,
                "risk": risk,
            }
            for label, prompt, change, risk in dict.fromkeys(made)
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
    fixed: Fix, output: str | None, *, verbose: bool, excerpts: bool
) -> Iterator[RenderableType]:
    for edit in _shown(fixed, verbose) if excerpts and (verbose or not output) else ():
        yield Text(f"--- {clean(edit.call.file)}:{edit.call.line}", "bold")
        for line in _diff(edit) if verbose else folded(hunks(edit)):
            style = _DIFF_STYLES.get(line.sign, "dim")
            yield hanging(Text(line.margin, style), Text(line.shown, style))
        yield ""
    for each, effect in fixed.evaluation.by_label.items():
        if effect.account:
            words = effect.account.words + (f" Risk: {effect.risk}" if effect.risk else "")
            yield hanging(Text("fixed ", "bold green"), Text(clean(f"{each.label}: {words}")))
    for rule, reason in dict.fromkeys((left.rule, left.reason) for left in fixed.left):
        yield hanging(Text("left  ", "bold yellow"), Text(clean(f"{rule}: {reason}")))
    for skip in skip_lines(fixed.skipped, verbose):
        yield hanging(Text("skip  ", "bold yellow"), Text(skip))
    yield Text(" ".join(_summary(fixed, output)))


def _summary(fixed: Fix, output: str | None) -> Iterator[str]:
    if not fixed.rewrites:
        yield f"Nothing to rewrite in {plural(len(fixed.trace.reported), 'call')}."
    else:
        verb = "Rewrote" if output else "Would rewrite"
        yield f"{verb} {len(fixed.rewrites):,} of {plural(len(fixed.trace.reported), 'request')}."
    before, saving = fixed.evaluation.before, fixed.evaluation.saving
    if before and before.cost and saving:
        amount, cost = money(dollars(abs(saving))), money(dollars(before.cost))
        moves = f"saves {amount} of" if saving > 0 else f"adds {amount} to"
        yield f"By replay, that {moves} {cost} ({percent(abs(saving) / before.cost)})."
    if output:
        yield f"Wrote {plural(fixed.writable, 'request')} to {clean(output)}."
    elif fixed.rewrites:
        yield "Write them with --output FILE."
    if output and fixed.trace.duplicates:
        yield f"Merged {plural(fixed.trace.duplicates, 'record')} with another of the same call."
    if missing := len(fixed.trace.reported) - fixed.writable:
        yield f"The log does not hold {plural(missing, 'request')} as sent."


def _shown(fixed: Fix, verbose: bool) -> list[Rewrite]:
    """Every edit, or one for each of the first prompts."""
    edits = list(fixed.rewrites)
    if verbose:
        return edits
    examples: dict[str, Rewrite] = {}
    for edit in edits:
        examples.setdefault(edit.call.prompt, edit)
    return list(examples.values())[:PROMPTS_SHOWN]


def _diff(edit: Rewrite) -> list[Line]:
    return [line for hunk in hunks(edit) for line in hunk]
