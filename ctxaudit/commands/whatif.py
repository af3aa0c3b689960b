"""ctxaudit whatif"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from ctxaudit.commands import changes, options
from ctxaudit.errors import UsageError

RequestsFile = Annotated[
    Path | None, Option("--requests", metavar="FILE", help="Write the requests that were priced.")
]


@options.takes(
    changes.CHANGES,
    changes.BEST,
    changes.FIX,
    options.RULES,
    options.RESULTS,
    options.VOLUME,
    options.CONFIG,
    options.READING,
)
def whatif(
    context: Context,
    paths: options.Paths,
    output: RequestsFile = None,
    output_format: options.Format = "text",
) -> None:
    """Replay logs under changes, and compare the bills."""
    from ctxaudit.catalog import Catalog
    from ctxaudit.commands.logs import replayed
    from ctxaudit.fixing import Requests, write_log
    from ctxaudit.planning.whatif import whatif as compare
    from ctxaudit.reports import files, style
    from ctxaudit.reports.output import as_json, emit
    from ctxaudit.reports.planning.whatif import whatif_data, whatif_text

    settings = options.settings(context, model=None)  # here, --model is a change
    choices = changes.chosen(context)
    choices.variants(Catalog(settings))  # a mistyped option should not wait for the log
    if output and choices.model[1:]:
        raise UsageError("--requests writes one variant: give one --model.")
    files.check([output] if output else [], paths, settings)
    log = replayed(paths, settings)
    requests = Requests(paths, settings, log.trace)
    result = compare(log, requests, choices)
    if output:
        priced = result.comparison.alternatives[0].outcome
        files.write(output, write_log(log, requests, priced, output.suffix), private=True)
        for warning in requests.shortfalls:
            print(f"ctxaudit: {output}: {warning}", file=sys.stderr)
    if output_format == "json":
        emit(as_json(whatif_data(result)))
    else:
        style.show(*whatif_text(result))
