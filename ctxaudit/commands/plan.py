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
    output_format: options.Format = options.TableFormat.TEXT,
    config: options.Config = None,
) -> None:
    """Budget and price an application that has no traffic yet."""
    import json
    from dataclasses import replace

    from ctxaudit import config as configuration
    from ctxaudit.planning import plans
    from ctxaudit.reports import style
    from ctxaudit.reports.planning.plan import plan_data, plan_text

    scenario, catalog = plans.load_scenario(path, configuration.load(config))
    scenario = replace(scenario, calls_per_day=calls_per_day or scenario.calls_per_day)
    result = plans.plan(scenario, changes.chosen(context), catalog)
    if output_format == options.TableFormat.JSON:
        style.emit(json.dumps(plan_data(result), indent=2) + "\n")
    else:
        style.show(*plan_text(result))
