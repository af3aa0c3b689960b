"""ctxaudit spend"""

from typing import Annotated, Literal

from typer import Argument, Context, Option, echo

from ctxaudit.commands import options

_PATHS = "Files, folders, globs or URLs. Default: your coding agents' folders."
_BY = (
    "hour, day, week, month, model, prompt, session, project, subagent, tool, zone, cause, or a"
    " field of the log, such as metadata.tenant. Default: an overview."
)
ROWS, OVERVIEW_ROWS = 31, 10


@options.takes(options.NO_EXCERPTS, options.VOLUME, options.RULES, options.LOGS)
def spend(
    context: Context,
    paths: Annotated[list[str] | None, Argument(metavar="[PATH...]", help=_PATHS)] = None,
    by: Annotated[list[str] | None, Option("--by", metavar="KEY[,KEY]", help=_BY)] = None,
    output_format: Annotated[
        Literal["text", "json", "markdown", "csv"],
        Option("--format", help="How to print the result."),
    ] = "text",
    verbose: options.Verbose = False,
) -> None:
    """Say where the money goes: by day, project, tenant, tool or cause."""
    from ctxaudit.excerpts import clean
    from ctxaudit.pipeline import spend_of
    from ctxaudit.readers.agent_folders import agent_logs
    from ctxaudit.reports import style
    from ctxaudit.reports.caveats import about_the_bill
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.progress import progress
    from ctxaudit.reports.spend import formats, terminal
    from ctxaudit.reports.spend.tables import SpendTable

    settings = options.settings(context)
    given = (key.strip() for each in by or () for key in each.split(","))
    keys = tuple(dict.fromkeys(filter(None, given)))
    if not paths:
        paths = list(found := agent_logs())
        echo("\n".join(clean(f"Reading {words}") for words in found.values()), err=True)
    if output_format in ("json", "csv"):
        keys = keys or ("day",)
    with progress() as advance:
        report, breakdowns = spend_of(paths, settings, keys, advance)
    scan = report.scan
    if output_format == "json":
        emit(as_json(formats.spend_data(scan, keys, breakdowns[keys])))
    elif output_format == "csv":
        emit(formats.spend_csv(keys, breakdowns[keys]))
        for heading, paragraphs in about_the_bill(scan, verbose).items():
            echo(f"ctxaudit: {heading}: " + "\n".join(paragraphs), err=True)
    else:
        limit = None if verbose else ROWS if keys else OVERVIEW_ROWS
        tables = [SpendTable(*each, report, limit) for each in breakdowns.items()]
        if output_format == "markdown":
            emit(formats.spend_markdown(scan, tables, verbose))
        else:
            style.show(*terminal.parts(scan, tables, verbose))
