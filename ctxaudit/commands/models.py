"""`ctxaudit models`: what is known of each model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ctxaudit.errors import UsageError, did_you_mean

Sheet = dict[str, Any]

_PRICES = ("input", "output", "read", "write", "long_write")


def models(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A model, as your log names it.")
    ] = None,
    output_format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="The output format.")
    ] = "text",
    config_path: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="The configuration file.")
    ] = None,
) -> None:
    """Show each model's limits, tokenizer, cache and prices."""
    from ctxaudit import config
    from ctxaudit.catalog import AS_OF, Catalog
    from ctxaudit.catalog.sheet import sheet

    settings = config.load(config_path)
    catalog = Catalog(settings)
    if name and not catalog.model(name).known and not catalog.tariff(name):
        raise UsageError(
            f"unknown model {name!r}.{did_you_mean(name, catalog.names())}\n"
            f"Its calls are audited but not priced. To describe it, add to ctxaudit.yaml:\n\n"
            f"{catalog.describe_hint(name)}"
        )
    sheets = [sheet(catalog, each) for each in ([name] if name else catalog.names())]
    priced_on = settings.price_date or AS_OF
    if output_format == "json":
        dates = {"as_of": str(AS_OF), "price_date": str(priced_on)}
        print(json.dumps({"schema_version": 1, **dates, "models": sheets}, indent=2))
        return
    print(_details(sheets[0]) if name else _overview(sheets))
    if name and not sheets[0]["prices"]:
        print("\nIt has no list price. To give it one, add to ctxaudit.yaml:\n")
        print(catalog.describe_hint(name))
    print(f"\nFacts as of {AS_OF}. Prices are USD a million tokens on {priced_on}.")
    print("A dash is unknown.")


def _overview(sheets: Sequence[Sheet]) -> str:
    rows = [["Model", "Window", "Cache", "Input", "Read", "Output"]]
    for sheet in sheets:
        prices = sheet["prices"][0] if sheet["prices"] else {}
        family = sheet["cache"]["family"] if sheet["cache"] else None
        shown = (sheet["window"], family, *map(prices.get, ("input", "read", "output")))
        rows.append([sheet["name"], *map(_cell, shown)])
    return _table(rows)


def _details(sheet: Sheet) -> str:
    facts = {
        "Model": sheet["model"],
        "Vendor": sheet["vendor"],
        "Window": sheet["window"],
        "Input limit": sheet["max_input"] or sheet["window"],
        "Output limit": sheet["max_output"],
        "Tokenizer": sheet["tokenizer"],
        "Cache": _cache(sheet["cache"]) if sheet["cache"] else "none known",
    }
    if sheet["default_output"]:
        facts["Default limit"] = sheet["default_output"]
    lines = [sheet["name"], "", *(f"{label:15}{_cell(fact)}" for label, fact in facts.items())]
    rows = [["Tier", "From tokens", "Input", "Output", "Read", "Write", "Long write"]]
    for prices in sheet["prices"]:
        rows.append([_cell(prices[key]) for key in ("tier", "from_tokens", *_PRICES)])
    return "\n".join([*lines, "", _table(rows)] if sheet["prices"] else lines)


def _cache(cache: dict[str, Any]) -> str:
    lifetimes = filter(None, (cache["lifetime"], cache["long_lifetime"]))
    spans = (
        f"{each // 3600} h" if each % 3600 == 0 else f"{each / 60:g} min" for each in lifetimes
    )
    steps = f" in steps of {cache['step']:,}" if cache["step"] > 1 else ""
    return f"{cache['family']}, from {cache['minimum']:,} tokens{steps}, for {' or '.join(spans)}"


def _cell(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if round(value, 2) == value else f"{value:g}"
    return f"{value:,}" if isinstance(value, int) else value or "-"


def _table(rows: list[list[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows
    )
