"""ctxaudit models"""

from typing import Annotated

from typer import Argument, Context

from ctxaudit.commands import options
from ctxaudit.errors import UsageError


@options.takes(options.CONFIG, options.PRICES)
def models(
    context: Context,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="A model, as your log names it.")
    ] = None,
    output_format: options.Format = "text",
) -> None:
    """Show each model's limits, tokenizer, cache and prices."""
    from ctxaudit.catalog import Catalog
    from ctxaudit.reports.models import models_data, models_text
    from ctxaudit.reports.output import as_json, emit

    catalog = Catalog(options.settings(context))
    if name and (complaint := catalog.complaint_about(name)):
        raise UsageError(complaint)
    is_json = output_format == "json"
    emit(as_json(models_data(catalog, name)) if is_json else models_text(catalog, name))
