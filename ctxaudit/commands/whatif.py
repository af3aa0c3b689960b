"""ctxaudit whatif"""

import typer

from ctxaudit.commands import changes, options


def whatif(
    context: typer.Context,
    paths: options.Paths,
    model: changes.Models = None,
    batch: changes.Batch = False,
    window: changes.Window = None,
    history: changes.History = None,
    tools: changes.Tools = None,
    tool_results: changes.ToolResults = None,
    chunks: changes.Chunks = None,
    compact: changes.Compact = None,
    summary_model: changes.SummaryModel = None,
    summary_ratio: changes.SummaryRatio = None,
    summary_tokens: changes.SummaryTokens = None,
    cache: changes.Cache = None,
    ttl: changes.Ttl = None,
    best: changes.Best = False,
    calls_per_day: options.CallsPerDay = None,
    output_format: options.Format = "text",
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    config: options.Config = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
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
