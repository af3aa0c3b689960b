"""ctxaudit scan"""

from typing import Annotated

from typer import Context, Exit, Option

from ctxaudit.commands import options

Format = Annotated[
    str, Option("--format", metavar="NAME", help="text, json, markdown, sarif, junit or html.")
]
_OUTPUT = "Also write the report here, in the format of its extension. Repeatable."
Outputs = Annotated[
    list[str] | None, Option("--output", "-o", metavar="[FORMAT:]FILE", help=_OUTPUT)
]

Source = Annotated[
    str | None,
    Option("--source", metavar="DIR", help="The application's files, to find each finding's line."),
]


@options.takes(
    options.NO_EXCERPTS, options.GATES, options.VOLUME, options.RULES, options.RESULTS, options.LOGS
)
def scan(
    context: Context,
    paths: options.Paths,
    output_format: Format = "text",
    outputs: Outputs = None,
    verbose: options.Verbose = False,
    source_folder: Source = None,
) -> None:
    """Audit logs: a score, findings with fixes, and what each fix saves."""
    from ctxaudit.pipeline import scan_logs
    from ctxaudit.reports.formats import Publisher
    from ctxaudit.reports.progress import progress

    settings = options.settings(context)
    publisher = Publisher(output_format, outputs or (), paths, settings)
    add_sources = None
    if source_folder is not None:
        from ctxaudit.reviewing import source_finder

        add_sources = source_finder(source_folder)
    every_call = publisher.shows_calls or source_folder is not None
    with progress() as advance:
        report = scan_logs(paths, settings, advance, every_call=every_call)
    report = add_sources(report) if add_sources else report
    publisher.publish(report, verbose)
    raise Exit(0 if report.scan.passed else 1)
