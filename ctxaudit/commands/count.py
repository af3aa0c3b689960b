"""ctxaudit count"""

from typing import Annotated

from typer import Context, Option

from ctxaudit.commands import options


@options.takes(options.LOGS)
def count(
    context: Context,
    paths: options.Paths,
    compare: Annotated[
        bool, Option("--compare", help="Show what other tokenizers and length / 4 would say.")
    ] = False,
    output_format: options.Format = "text",
) -> None:
    """Count each call's input tokens by zone, and simulate its cache."""
    from ctxaudit import tokens
    from ctxaudit.commands.logs import replayed
    from ctxaudit.reports.counts import counts_json, counts_text
    from ctxaudit.reports.output import emit
    from ctxaudit.results.counts import count_row

    log = replayed(paths, options.settings(context), calibrate=False)
    trace, simulated = log.trace, log.replay.simulated
    naive = tokens.naive_counter() if compare else None
    calls = sorted(trace.reported, key=lambda call: (call.file, call.line))
    rows = (
        count_row(call, simulated[call.number], naive(call) if naive else None) for call in calls
    )
    if output_format == "json":
        emit(counts_json(rows, trace.skipped))
    else:
        models = {call.model: log.catalog.of(call) for call in calls}
        advice = {name: tokens.advice(each, trace.tokenizer) for name, each in models.items()}
        emit(counts_text(rows, advice, trace.skipped))
