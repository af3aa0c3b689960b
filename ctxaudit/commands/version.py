"""ctxaudit --version"""

from typing import Annotated

import typer


def _show(asked: bool) -> None:
    if asked:
        from importlib import metadata

        typer.echo(f"ctxaudit {metadata.version('ctxaudit')}")
        raise typer.Exit


def version(
    _: Annotated[
        bool, typer.Option("--version", callback=_show, help="Show the version and exit.")
    ] = False,
) -> None:
    """Holds the option, which acts before any command is looked for."""
