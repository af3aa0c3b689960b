"""ctxaudit whatif"""

import typer

from ctxaudit.commands import changes, options


@options.takes(changes.CHANGES, options.VOLUME, options.CONFIG, options.READING)
def whatif(
    context: typer.Context, paths: options.Paths, output_format: options.Format = "text"
) -> None:
    """Replay logs under changes, and compare the bills."""

    from ctxaudit.assembly import load
    from ctxaudit.catalog import Catalog
    from ctxaudit.planning.whatif import whatif as replay
    from ctxaudit.reports import style
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.planning.whatif import whatif_data, whatif_text
    from ctxaudit.reports.progress import progress

    settings = options.settings(context, model=None)  # here, --model is a change
    choices, catalog = changes.chosen(context), Catalog(settings)
    choices.variants(catalog)  # a mistyped option should not wait for the log to be read
    with progress() as advance:
        result = replay(load(paths, settings, advance), choices, catalog)
    if output_format == "json":
        emit(as_json(whatif_data(result)))
    else:
        style.show(*whatif_text(result))
