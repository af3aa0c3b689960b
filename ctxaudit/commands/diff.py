"""ctxaudit diff"""

from typing import Annotated, Literal

from typer import Argument, Context, Option

from ctxaudit.commands import options

_SIDE = "A log, a folder, a glob or a JSON report."


@options.takes(options.COST_PER, options.VOLUME, options.NO_EXCERPTS, options.RULES, options.LOGS)
def diff(
    context: Context,
    old: Annotated[str, Argument(metavar="OLD", help=_SIDE)],
    new: Annotated[str, Argument(metavar="NEW", help=_SIDE)],
    output_format: Annotated[
        Literal["text", "json", "markdown"], Option("--format", help="How to print the result.")
    ] = "text",
    verbose: options.Verbose = False,
) -> None:
    """Compare two logs or reports: score, tokens, hit rate, cost, fixed text and tools."""
    from ctxaudit.pipeline import compare_sides
    from ctxaudit.reports import diff, markdown, style
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.progress import progress

    with progress() as advance:
        comparison, skipped = compare_sides(old, new, options.settings(context), advance)
    if output_format == "json":
        emit(as_json(vars(comparison) | {"skipped": skipped}))
    elif output_format == "markdown":
        emit(markdown.render_diff(comparison, skipped, verbose))
    else:
        style.show(*diff.parts(comparison, skipped, verbose))
