"""ctxaudit diff"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option

from ctxaudit.commands import options

if TYPE_CHECKING:
    from ctxaudit.config import Settings
    from ctxaudit.scoring.baseline import Snapshot

_SIDE = "A log, a folder, a glob or a JSON report."


def diff(
    context: Context,
    old: Annotated[str, Argument(metavar="OLD", help=_SIDE)],
    new: Annotated[str, Argument(metavar="NEW", help=_SIDE)],
    output_format: Annotated[
        Literal["text", "json", "markdown"], Option("--format", help="How to print the result.")
    ] = "text",
    verbose: options.Verbose = False,
    calls_per_day: options.CallsPerDay = None,
    select: options.Select = None,
    ignore: options.Ignore = None,
    rules: options.Rules = None,
    config: options.Config = None,
    model: options.DefaultModel = None,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    jobs: options.Jobs = None,
) -> None:
    """Compare two logs or reports: score, tokens, hit rate, cost, and what changed them."""
    from ctxaudit.excerpts import safe_skips
    from ctxaudit.reports import diff, markdown, style
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.scoring.comparison import assumptions, compare

    settings = options.settings(context)
    before, after = _snapshots([old, new], replace(settings, baseline=None, max_cost_increase=None))
    comparison = compare(before, after, settings.calls_per_day)
    comparison = replace(comparison, notes=(*comparison.notes, *assumptions(before, after)))
    skipped = safe_skips(dict.fromkeys([*before.skipped, *after.skipped]))
    if output_format == "json":
        emit(as_json(vars(comparison) | {"skipped": skipped}))
    elif output_format == "markdown":
        emit(markdown.render_diff(comparison, skipped, verbose))
    else:
        style.show(*diff.parts(comparison, skipped, verbose))


def _snapshots(sides: list[str], settings: "Settings") -> "list[Snapshot]":
    """A log is counted and priced as the other side was."""
    from ctxaudit.catalog import AS_OF
    from ctxaudit.pipeline import scan_logs
    from ctxaudit.reports.progress import progress
    from ctxaudit.scoring.baseline import Snapshot, read_report

    known = {side: read_report(Path(side)) for side in sides if Path(side).is_file()}
    snapshots = {side: snapshot for side, snapshot in known.items() if snapshot}
    for side in sides:
        if side not in snapshots:
            other = next(iter(snapshots.values()), None)
            dated = replace(settings, price_date=settings.price_date or AS_OF)
            with progress() as advance:
                report = scan_logs([side], other.imposed_on(settings) if other else dated, advance)
            snapshots[side] = Snapshot.model_validate(report.scan)
    return [snapshots[side] for side in sides]
