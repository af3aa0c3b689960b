"""ctxaudit scan"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Exit, Option

from ctxaudit.commands import options
from ctxaudit.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from ctxaudit.pipeline import Report

Format = Annotated[
    str, Option("--format", metavar="NAME", help="text, json, markdown, sarif, junit or html.")
]
Outputs = Annotated[
    list[str] | None,
    Option(
        "--output",
        "-o",
        metavar="[FORMAT:]FILE",
        help="Also write the report here, in the format of its extension. Repeatable.",
    ),
]
FailOn = Annotated[
    Literal["error", "warning", "info", "never"] | None,
    Option("--fail-on", help="The lowest severity that fails the run. Default: error."),
]
MinScore = Annotated[
    int | None, Option("--min-score", min=0, max=100, metavar="N", help="Fail under this score.")
]
MaxCost = Annotated[
    float | None, options.amount("--max-cost-per-call", "USD", "Fail above this mean cost.")
]
Baseline = Annotated[
    Path | None,
    Option("--baseline", metavar="FILE", help="A JSON report: fail only on what is new or worse."),
]
NoBaseline = Annotated[
    bool, Option("--no-baseline", help="Leave out the configured baseline, as to save a new one.")
]
MaxIncrease = Annotated[
    float | None,
    options.amount("--max-cost-increase", "PERCENT", "Fail this far above the baseline's cost."),
]


def scan(
    context: Context,
    paths: options.Paths,
    output_format: Format = "text",
    outputs: Outputs = None,
    verbose: options.Verbose = False,
    no_excerpts: options.NoExcerpts = False,
    fail_on: FailOn = None,
    min_score: MinScore = None,
    max_cost_per_call: MaxCost = None,
    baseline: Baseline = None,
    max_cost_increase: MaxIncrease = None,
    no_baseline: NoBaseline = False,
    calls_per_day: options.CallsPerDay = None,
    select: options.Select = None,
    ignore: options.Ignore = None,
    rules: options.Rules = None,
    config: options.Config = None,
    model: options.DefaultModel = None,
    input_format: options.InputFormat = None,
    tokenizer: options.Tokenizer = None,
    strict: options.Strict = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Audit logs: a score, findings with fixes, and what each fix saves."""
    from ctxaudit.pipeline import scan_logs
    from ctxaudit.reports import files
    from ctxaudit.reports.progress import progress

    check_format(output_format)
    settings = options.settings(context)
    if no_baseline:
        settings = replace(settings, baseline=None, max_cost_increase=None)
    destinations = files.destinations(outputs or (), paths, settings)
    with progress() as advance:
        report = replace(scan_logs(paths, settings, advance), verbose=verbose)
    publish(report, output_format, destinations)
    raise Exit(0 if report.scan.passed else 1)


def check_format(output_format: str) -> None:
    from ctxaudit.reports.formats import FORMATS

    if output_format not in FORMATS:
        known = f"use {', '.join(FORMATS)}.{did_you_mean(output_format, FORMATS)}"
        raise UsageError(f"unknown format {output_format!r}: {known}")


def publish(report: "Report", output_format: str, destinations: dict[Path, str]) -> None:
    from ctxaudit.reports import files
    from ctxaudit.reports.formats import FORMATS
    from ctxaudit.reports.output import emit

    for path, name in destinations.items():
        files.write(path, FORMATS[name](report))
    if output_format == "text":
        from ctxaudit.reports import style, terminal

        style.show(*terminal.parts(report.scan, report.verbose))
    else:
        emit(FORMATS[output_format](report))
