"""ctxaudit inspect"""

from typing import Annotated

from typer import Argument, Option

from ctxaudit.commands import options


def inspect(
    place: Annotated[str, Argument(metavar="FILE[:LINE]", help="A log, and the call's line.")],
    number: Annotated[
        int | None,
        Option("--call", min=1, metavar="N", help="Which of several. Default: the largest."),
    ] = None,
    unfolded: Annotated[bool, Option("--all", help="Show every block and chunk.")] = False,
    output_format: options.Format = options.TableFormat.TEXT,
    no_excerpts: options.NoExcerpts = False,
    model: options.DefaultModel = None,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
) -> None:
    """Show one request as the model gets it: blocks, zones, cache and room."""
    from ctxaudit import config as configuration
    from ctxaudit.assembly import load
    from ctxaudit.audit.lookup import calls_at, choose, split_place
    from ctxaudit.catalog import Catalog
    from ctxaudit.measures import Log
    from ctxaudit.replay import Replay
    from ctxaudit.reports import style
    from ctxaudit.reports.formats import as_json
    from ctxaudit.reports.inspection import data, terminal

    settings = configuration.load(
        config,
        excerpts=False if no_excerpts else None,
        model=model,
        input_format=input_format,
        tokenizer=tokenizer,
        jobs=jobs,
    )
    file, line = split_place(place)
    with style.progress() as progress:
        trace = load([file], settings, progress)
    calls = calls_at(trace, file, line)
    log = Log(Replay(trace, Catalog(settings)))
    inspection = data.describe(calls, choose(calls, number), log, settings.excerpts)
    if output_format is options.TableFormat.JSON:
        style.emit(as_json(inspection))
    else:
        style.show(*terminal.parts(inspection, unfolded))
