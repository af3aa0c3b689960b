"""ctxaudit inspect"""

from typing import Annotated

from typer import Argument, Context, Option

from ctxaudit.commands import options


@options.takes(options.NO_EXCERPTS, options.LOGS)
def inspect(
    context: Context,
    place: Annotated[str, Argument(metavar="FILE[:LINE]", help="A log, and the call's line.")],
    number: Annotated[
        int | None,
        Option("--call", min=1, metavar="N", help="Which of several. Default: the largest."),
    ] = None,
    output_format: options.Format = "text",
    verbose: options.Verbose = False,
) -> None:
    """Show one request as the model gets it: blocks, zones, cache and room."""
    from ctxaudit.commands.logs import replayed
    from ctxaudit.reports import style
    from ctxaudit.reports.inspection import terminal
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.results.inspection import Inspection
    from ctxaudit.results.lookup import calls_at, choose, split_place

    settings = options.settings(context)
    file, line = split_place(place)
    log = replayed([file], settings)
    calls = calls_at(log.trace, file, line)
    inspection = Inspection(calls, choose(calls, number), log, settings.excerpts)
    if output_format == "json":
        emit(as_json(inspection))
    else:
        style.show(*terminal.parts(inspection, verbose))
