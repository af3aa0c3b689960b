"""ctxaudit plan"""

from pathlib import Path
from typing import Annotated

import typer

from ctxaudit.commands import changes, options


@options.takes(changes.CHANGES, changes.BEST, options.VOLUME, options.CONFIG, options.PRICES)
def plan(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A YAML file.")],
    output_format: options.Format = "text",
) -> None:
    """Budget and price an application that has no traffic yet."""
    from dataclasses import replace

    from ctxaudit.planning import plans
    from ctxaudit.reports import style
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.planning.plan import plan_data, plan_text

    settings = options.settings(context, model=None)  # here, --model is a change
    scenario, catalog = plans.load_scenario(path, settings)
    volume = context.params["calls_per_day"] or scenario.calls_per_day
    scenario = replace(scenario, calls_per_day=volume)
    result = plans.plan(scenario, changes.chosen(context), catalog)
    if output_format == "json":
        emit(as_json(plan_data(result)))
    else:
        style.show(*plan_text(result))
