"""The report of `ctxaudit models`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from ctxaudit.catalog import AS_OF, Catalog
from ctxaudit.catalog.sheet import sheet
from ctxaudit.reports.plain import table

Sheet = dict[str, Any]

_PRICES = ("input", "output", "read", "write", "long_write")


def models_data(catalog: Catalog, name: str | None) -> dict[str, Any]:
    """Of one model, or with no name of them all."""
    return {
        "as_of": str(AS_OF),
        "price_date": str(catalog.price_date),
        "price_list": catalog.price_list_id,
        "models": [sheet(catalog, each) for each in ([name] if name else catalog.names())],
    }


def models_text(catalog: Catalog, name: str | None) -> Iterator[str]:
    data = models_data(catalog, name)
    sheets = data["models"]
    yield _details(sheets[0]) if name else _overview(sheets)
    if name and not sheets[0]["prices"]:
        yield "\n\nIt has no list price. To give it one, add to ctxaudit.yaml:\n\n"
        yield catalog.describe_hint(name)
    yield f"\n\nFacts as of {AS_OF}. Prices are USD a million tokens on {data['price_date']}.\n"
    yield "A dash is unknown.\n"
    if warning := catalog.age_warning(datetime.now(UTC).date(), "today"):
        yield f"{warning}\n"


def _overview(sheets: Sequence[Sheet]) -> str:
    rows = [["Model", "Window", "Cache", "Input", "Read", "Output"]]
    for each in sheets:
        prices = each["prices"][0] if each["prices"] else {}
        family = each["cache"]["family"] if each["cache"] else None
        shown = (each["window"], family, *map(prices.get, ("input", "read", "output")))
        rows.append([each["name"], *map(_cell, shown)])
    return table(rows)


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
    if sheet["assumed"]:
        facts["Unknown"] = f"{', '.join(sheet['assumed'])}: the figures used are assumed"
    facts["Sources"] = f"\n{'':15}".join(sheet["sources"])
    lines = [sheet["name"], "", *(f"{label:15}{_cell(fact)}" for label, fact in facts.items())]
    rows = [["Tier", "From tokens", "Input", "Output", "Read", "Write", "Long write"]]
    for prices in sheet["prices"]:
        rows.append([_cell(prices[key]) for key in ("tier", "from_tokens", *_PRICES)])
    return "\n".join([*lines, "", table(rows)] if sheet["prices"] else lines)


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
