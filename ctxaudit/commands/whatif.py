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
    output_format: options.Format = options.TableFormat.TEXT,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    config: options.Config = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Replay logs under changes, and compare the bills."""
    import json

    from ctxaudit import config as configuration
    from ctxaudit.assembly import load
    from ctxaudit.catalog import Catalog
    from ctxaudit.planning.whatif import whatif as replay
    from ctxaudit.reports import style
    from ctxaudit.reports.planning.whatif import whatif_data, whatif_text

    settings = configuration.load(
        config,
        input_format=input_format,
        tokenizer=tokenizer,
        strict=strict or None,
        calls_per_day=calls_per_day,
        jobs=jobs,
        scheduler=scheduler,
    )
    choices, catalog = changes.chosen(context), Catalog(settings)
    choices.variants(catalog)  # a mistyped option should not wait for the log to be read
    with style.progress() as progress:
        result = replay(load(paths, settings, progress), choices, catalog)
    if output_format == options.TableFormat.JSON:
        style.emit(json.dumps(whatif_data(result), indent=2) + "\n")
    else:
        style.show(*whatif_text(result))
