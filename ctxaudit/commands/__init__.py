"""The command line: a thin file per command. Each imports its heavy parts late."""

import atexit
import gc
import signal
import sys

import typer

from ctxaudit.commands.count import count
from ctxaudit.commands.demo import demo
from ctxaudit.commands.diff import diff
from ctxaudit.commands.fix import fix
from ctxaudit.commands.inspect import inspect
from ctxaudit.commands.jobs import CommandsByJob
from ctxaudit.commands.models import models
from ctxaudit.commands.options import option, takes
from ctxaudit.commands.plan import plan
from ctxaudit.commands.prices import prices
from ctxaudit.commands.probe import app as probe
from ctxaudit.commands.record import record
from ctxaudit.commands.review import review
from ctxaudit.commands.rules import app as rules
from ctxaudit.commands.scan import scan
from ctxaudit.commands.spend import spend
from ctxaudit.commands.verify import verify
from ctxaudit.commands.whatif import whatif
from ctxaudit.errors import UsageError

app = typer.Typer(
    cls=CommandsByJob,
    help="Audit LLM prompts: find what is wrong, what to change, and what that saves.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        typer.echo(f"ctxaudit {metadata.version('ctxaudit')}")
        raise typer.Exit


_VERSION = option("--version", "Show the version and exit.", bool, callback=_show_version)
app.callback()(takes(_VERSION)(lambda: None))
app.command()(scan)
app.command()(spend)
app.command()(review)
app.command()(demo)
app.command()(diff)
app.command()(fix)
app.command()(inspect)
app.command()(count)
app.command()(whatif)
app.command()(verify)
app.command()(plan)
app.command(context_settings={"allow_interspersed_args": False})(record)
app.command()(models)
app.command()(prices)
app.add_typer(probe, name="probe")
app.add_typer(rules, name="rules")


def main() -> None:
    # A trace is millions of lasting objects with few cycles, so collecting often finds nothing.
    gc.set_threshold(1_000_000, 20, 100)
    atexit.register(gc.freeze)
    # Unwinding stops the workers, and removes a file that is half written.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (UsageError, OSError) as error:  # such as a full disk
        from ctxaudit.excerpts import clean  # an error may name files and models

        print("ctxaudit:", "\n".join(map(clean, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
