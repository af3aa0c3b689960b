"""The report of `ctxaudit spend` on a terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType
from rich.text import Text

from ctxaudit.excerpts import shorten
from ctxaudit.reports import wording
from ctxaudit.reports.caveats import about_the_bill
from ctxaudit.reports.spend.tables import COLUMNS, SpendRow, SpendTable
from ctxaudit.reports.style import console, row, unbroken
from ctxaudit.reports.terminal import caveat_rows
from ctxaudit.results.model import ScanResult

SHORTEST_BAR, LONGEST_BAR = 8, 30
SHORTEST_LABEL = 10
FIXES = 3


def parts(
    scan: ScanResult, tables: Sequence[SpendTable], verbose: bool
) -> Iterator[RenderableType]:
    yield row("Read", wording.what_was_read(scan))
    if scan.alert:
        yield row("Alert", Text(scan.alert, "bold red"), style="bold red")
    yield row("Spend", wording.spend(scan))
    if avoidable := wording.avoidable(scan):
        amount = Text.assemble((avoidable[0], "bold green"), ("; ░ in the bars", "dim"))
        yield row("Avoidable", amount, avoidable[1])
    yield row("Tokens", wording.volume(scan))
    for table in tables:
        yield ""
        yield from _table(table, verbose)
    if fixes := wording.savings(scan)[:FIXES]:
        said = (Text.assemble((f"{rule}: ", "bold"), advice) for rule, advice in fixes)
        yield from ["", row("To save", *said, Text("ctxaudit scan shows the evidence.", "dim"))]
    if notes := list(caveat_rows(about_the_bill(scan, verbose))):
        yield from ["", *notes]


def _table(table: SpendTable, verbose: bool) -> Iterator[Text]:
    """The bars take the room that the labels leave. Only --verbose lets a line overrun."""
    cells = [COLUMNS, *(each.cells for each in table.rows)]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    padded = ([cell.rjust(max(map(len, column))) for cell in column] for column in columns)
    heading, *figures = ("  ".join(line) for line in zip(*padded, strict=True))
    labels = [table.keys, *(each.labels for each in table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*labels, strict=True)]
    room = console().width - len(heading) - 2 * len(widths) - 1
    while not verbose and sum(widths) + SHORTEST_BAR > room and max(widths) > SHORTEST_LABEL:
        widths[widths.index(max(widths))] -= 1
    bar = max(0, min(LONGEST_BAR, max(room - sum(widths), SHORTEST_BAR * verbose)))

    def fitted(names: Sequence[str]) -> str:
        return "".join(
            set_cell_size(shorten(n, w), w + 2) for n, w in zip(names, widths, strict=True)
        )

    yield unbroken((fitted(table.keys), "bold"), (" " * (bar + 1) + heading, "dim"))
    above = ""
    for each, line in zip(table.rows, figures, strict=True):
        first, *others = each.labels
        names = fitted(["" if others and first == above else first, *others])
        yield unbroken((names, "dim" * each.is_rest), _bar(each, table, bar), f" {line}")
        above = first


def _bar(each: SpendRow, table: SpendTable, width: int) -> Text:
    length = round(width * table.length(each) / table.longest)
    saved = round(width * table.avoidable(each) / table.longest)
    paid = "█" * (length - saved) if length else "▏" * bool(width and table.length(each))
    return Text.assemble((paid, "blue"), ("░" * saved, "green"), " " * (width - len(paid) - saved))
