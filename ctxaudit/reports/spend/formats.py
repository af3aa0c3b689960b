"""The report of `ctxaudit spend` for programs, spreadsheets and pull requests."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

from ctxaudit.analysis.totals import Totals
from ctxaudit.attribution import Keys, Share
from ctxaudit.reports import markdown, wording
from ctxaudit.reports.caveats import about_the_bill
from ctxaudit.reports.spend.tables import COLUMNS, SpendTable
from ctxaudit.results.model import ScanResult

_FORMULA = "=", "+", "-", "@"


def spend_data(scan: ScanResult, keys: Keys, shares: Sequence[Share]) -> dict[str, Any]:
    return {
        "by": keys,
        "totals": _figures(scan.totals),
        "rows": [dict(zip(keys, s.values, strict=True)) | _figures(s.totals) for s in shares],
        **{key: getattr(scan, key) for key in ("alert", "notes", "unpriced", "skipped")},
    }


def spend_csv(keys: Keys, shares: Sequence[Share]) -> str:
    """An unknown figure, or the rest's value, is an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*map(_inert, keys), *_figures(shares[0].totals)])
    writer.writerows([*map(_inert, s.values), *_figures(s.totals).values()] for s in shares)
    return out.getvalue()


def spend_markdown(scan: ScanResult, tables: Sequence[SpendTable], verbose: bool) -> str:
    return markdown.document(_blocks(scan, tables, verbose))


def _blocks(scan: ScanResult, tables: Sequence[SpendTable], verbose: bool) -> Iterator[str]:
    yield f"## ctxaudit: {markdown.escaped(f'Spend is {wording.spend(scan)}')}"
    facts = {
        "Alert": scan.alert,
        "Read": wording.what_was_read(scan),
        "Avoidable": "; ".join(wording.avoidable(scan)),
        "Tokens": wording.volume(scan),
    }
    yield markdown.labelled(facts.items())
    for table in tables:
        rows = ([*row.labels, *row.cells] for row in table.rows)
        yield markdown.table([[*table.keys, *COLUMNS], *rows], "--:", len(table.keys))
    if fixes := wording.savings(scan):
        yield from ["### To save", markdown.labelled(fixes)]
    yield from markdown.caveat_blocks(about_the_bill(scan, verbose))


def _figures(totals: Totals) -> dict[str, Any]:
    return vars(totals) | {"hit_rate": totals.hit_rate}


def _inert(text: str | None) -> str | None:
    """A spreadsheet would run it as a formula. Some also split a cell at a semicolon."""
    pieces = (text or "").split(";")
    return ";".join("'" * each.lstrip(' "').startswith(_FORMULA) + each for each in pieces)
