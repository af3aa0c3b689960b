"""ctxaudit demo"""

import shlex
from contextlib import chdir
from dataclasses import replace

import typer

from ctxaudit.bundled import bundled
from ctxaudit.commands import options
from ctxaudit.commands.scan import Format, Outputs, check_format, publish


def demo(
    output_format: Format = "text", outputs: Outputs = None, verbose: options.Verbose = False
) -> None:
    """Audit the bundled logs of an invented shop's support bot and agent."""
    from ctxaudit.config import Settings
    from ctxaudit.pipeline import scan_logs
    from ctxaudit.reports import files

    check_format(output_format)
    logs = bundled("examples/demo/logs")
    settings = Settings(fail_on="never", tokenizer="estimate")
    destinations = files.destinations(outputs or (), [str(logs)], settings)
    with chdir(logs):  # so that the report shows bare file names
        report = scan_logs(["."], settings)
    publish(replace(report, verbose=verbose), output_format, destinations)
    where = shlex.quote(str(logs))
    typer.echo(f"\nThe logs are in {where}. Next, try yours: ctxaudit scan PATH", err=True)
