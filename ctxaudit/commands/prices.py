"""ctxaudit prices"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def prices(
    file: Annotated[Path, Argument(metavar="FILE", help="Where to save the list.")],
    source: Annotated[
        str | None,
        Option("--from", metavar="SOURCE", help="A mirror's URL, or a copy of the list on disk."),
    ] = None,
) -> None:
    """Download the latest list of genai-prices, to use with --prices FILE."""
    from ctxaudit.catalog.price_list import check_replaceable, fetch
    from ctxaudit.config import Settings
    from ctxaudit.reports import files
    from ctxaudit.reports.output import emit

    files.check([file], [], Settings())
    check_replaceable(file)
    text, listed = fetch(source)
    files.write(file, text)
    emit(
        f"Saved the price list in {file}. Models: {sum(map(len, listed.models.values())):,}.\n"
        f"To use them, pass --prices {file}, or set 'prices: {file}' in ctxaudit.yaml.\n"
    )
