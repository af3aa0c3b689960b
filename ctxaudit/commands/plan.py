"""ctxaudit plan"""

from pathlib import Path
from typing import Annotated

import typer

from ctxaudit.commands import changes, options


def plan(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A YAML file.")],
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
    config: options.Config = None,
) -> None:
    """Budget and price an application that has no traffic yet."""
    from dataclasses import replace

    from ctxaudit.planning import plans
    from ctxaudit.reports import style
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.planning.plan import plan_data, plan_text

    settings = options.settings(context, model=None)  # here, --model is a change
    scenario, catalog = plans.load_scenario(path, settings)
    scenario = replace(scenario, calls_per_day=calls_per_day or scenario.calls_per_day)
    result = plans.plan(scenario, changes.chosen(context), catalog)
    if output_format == "json":
        emit(as_json(plan_data(result)))
    else:
        style.show(*plan_text(result))
