"""ctxaudit review"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from ctxaudit.commands import options
from ctxaudit.commands.scan import Format, Outputs

Paths = Annotated[
    list[str] | None,
    Argument(metavar="[PATH]...", help="Files or folders. Default: the working directory."),
]
Values = Annotated[
    Path | None,
    Option("--vars", metavar="FILE", help="Sample values for the slots, in YAML or JSON."),
]
Tools = Annotated[
    Path | None,
    Option("--tools", metavar="FILE", help="Tool definitions, or an MCP tools/list reply."),
]
Against = Annotated[
    str | None,
    Option("--against", metavar="GIT_REF", help="Take the files at this ref as the baseline."),
]
_STRICT = options.option("--strict", "Exit 2 if any prompt has to be skipped.", bool)


@options.takes(options.NO_EXCERPTS, options.GATES, options.VOLUME, options.RULES)
@options.takes(options.CONFIG, options.MODEL, options.TOKENIZER, options.PRICES, _STRICT)
def review(
    context: Context,
    paths: Paths = None,
    values: Values = None,
    tools: Tools = None,
    against: Against = None,
    output_format: Format = "text",
    outputs: Outputs = None,
    verbose: options.Verbose = False,
) -> None:
    """Audit prompt templates, source code and agent instructions. It needs no log."""
    from ctxaudit.reports.formats import Publisher
    from ctxaudit.review.samples import read_samples
    from ctxaudit.reviewing import review_files

    settings, paths = options.settings(context), paths or ["."]
    inputs = [str(path) for path in (*paths, values, tools) if path and Path(path).is_file()]
    publisher = Publisher(output_format, outputs or (), inputs, settings)
    samples, is_named = read_samples(values, tools), bool(context.params["baseline"])
    report = review_files(paths, settings, samples, against, is_baseline_named=is_named)
    publisher.publish(report, verbose)
    raise Exit(0 if report.scan.passed else 1)
