"""ctxaudit count"""

import sys
from typing import Annotated

from typer import Option

from ctxaudit.commands import options


def count(
    paths: options.Paths,
    compare: Annotated[
        bool, Option("--compare", help="Show what other tokenizers and length / 4 would say.")
    ] = False,
    output_format: options.Format = options.TableFormat.TEXT,
    model: options.DefaultModel = None,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    config: options.Config = None,
    jobs: options.Jobs = None,
) -> None:
    """Count each call's input tokens by zone, and simulate its cache."""
    from ctxaudit import config as configuration
    from ctxaudit import tokens
    from ctxaudit.assembly import load
    from ctxaudit.catalog import Catalog
    from ctxaudit.replay import simulate
    from ctxaudit.reports.counts import count_row, counts_json, counts_text

    settings = configuration.load(
        config,
        model=model,
        input_format=input_format,
        tokenizer=tokenizer,
        strict=strict or None,
        jobs=jobs,
    )
    trace, catalog = load(paths, settings, calibrate=False), Catalog(settings)
    simulated = simulate(trace.calls, catalog)
    naive = tokens.naive_counter() if compare else None
    calls = sorted(trace.calls, key=lambda call: (call.file, call.line))
    rows = (
        count_row(call, simulated[call.number], naive(call) if naive else None) for call in calls
    )
    if output_format is options.TableFormat.JSON:
        sys.stdout.writelines(counts_json(rows, trace.skipped))
    else:
        models = {call.model: catalog.of(call) for call in calls}
        advice = {name: tokens.advice(each, trace.tokenizer) for name, each in models.items()}
        sys.stdout.writelines(counts_text(rows, advice, trace.skipped))
