"""ctxaudit demo"""

import shlex
from contextlib import chdir

import typer

from ctxaudit.bundled import bundled
from ctxaudit.commands import options
from ctxaudit.commands.scan import Format, Outputs


def demo(
    output_format: Format = "text", outputs: Outputs = None, verbose: options.Verbose = False
) -> None:
    """Audit the bundled logs of an invented shop's support bot and agent."""
    from ctxaudit.config import Settings
    from ctxaudit.pipeline import scan_logs
    from ctxaudit.reports.formats import Publisher

    logs = bundled("examples/demo/logs")
    settings = Settings(fail_on="never", tokenizer="estimate")
    publisher = Publisher(output_format, outputs or (), [str(logs)], settings)
    with chdir(logs):  # so that the report shows bare file names
        report = scan_logs(["."], settings)
    publisher.publish(report, verbose)
    where = shlex.quote(str(logs))
    typer.echo(f"\nThe logs are in {where}. Next, try yours: ctxaudit scan PATH", err=True)
