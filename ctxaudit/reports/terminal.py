"""The report of `ctxaudit scan` on a terminal."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from ctxaudit.reports import diff, wording
from ctxaudit.reports.caveats import caveats
from ctxaudit.reports.figures import money, per, percent, plural
from ctxaudit.reports.model import Location, Scan
from ctxaudit.reports.style import SEVERITY_STYLES, ZONE_COLOURS, hanging
from ctxaudit.reports.wording import Entry

IN_FULL = 5  # entries; the rest take a line each
LOCATIONS = 2
DETAILS = 4
MARGIN = 11
BAR = 60
SHADES = "█▓▒░"  # of the largest zones, so that the bar reads without colour
FRAME = "bold blue"


def parts(scan: Scan, verbose: bool = False) -> Iterator[RenderableType]:
    entries = wording.entries(scan, fold=not verbose)
    full = entries if verbose else [entry for entry in entries if entry.is_pressing][:IN_FULL]
    shown = {id(entry) for entry in full}
    sections = [
        _summary(scan, verbose),
        *(_entry(entry, verbose) for entry in full),
        (_line(entry) for entry in entries if id(entry) not in shown),
        _inventory(scan) if verbose else (),
        _caveats(scan, verbose),
        _closing(scan, verbose),
    ]
    for number, section in enumerate(filter(None, map(list, sections))):
        yield from ["", *section] if number else section


def _row(label: str, *lines: RenderableType, style: str = "bold") -> RenderableType:
    return hanging(Text(label.ljust(MARGIN), style), Group(*lines))


def _summary(scan: Scan, verbose: bool) -> Iterator[RenderableType]:
    yield _row("Read", wording.what_was_read(scan))
    yield _row("Score", _scores(scan))
    yield _row("Spend", wording.spend(scan))
    if avoidable := wording.avoidable(scan):
        yield _row("Avoidable", Text(avoidable[0], "bold green"), avoidable[1])
    yield _row("Tokens", wording.volume(scan), *_zones(scan))
    if change := scan.comparison:
        score = f"; the score was {change.score_before}"
        causes = [*diff.prompt_causes(change, verbose), *diff.finding_causes(change, ("gone",))]
        yield _row("Baseline", diff.styled_headline(change) + Text(score), *diff.listed(causes))


def _scores(scan: Scan) -> Text:
    def colour(score: int) -> str:
        return "green" if score == 100 else "yellow" if score >= 80 else "red"

    line = Text.assemble((f"{scan.score}/100", f"bold {colour(scan.score)}"))
    for name, score in scan.categories.items():
        line.append(f"  {name} ", "dim")
        line.append(*(("n/a", "dim") if score is None else (str(score), colour(score))))
    return line


def _zones(scan: Scan) -> Iterator[Text]:
    shares = wording.zone_shares(scan)
    edges = pairwise(round(BAR * edge) for edge in accumulate(shares.values(), initial=0))
    bar, legend = Text(no_wrap=True), [Text()]
    for rank, ((zone, share), (start, end)) in enumerate(zip(shares.items(), edges, strict=True)):
        shade, colour = SHADES[rank : rank + 1] or "·", ZONE_COLOURS[zone]
        bar.append(shade * (end - start), colour)
        key = Text.assemble((shade, colour), f" {zone.replace('_', ' ')} {percent(share)}  ")
        if len(legend[-1]) + len(key) > BAR + 10:
            legend.append(Text())
        legend[-1].append(key)
    yield from [bar, *legend] if shares else ()


def _heading(entry: Entry) -> Text:
    worst = entry.worst
    status = f"{worst.status} " if worst.status else ""
    style = "dim" if worst.status == "known" else SEVERITY_STYLES[worst.severity]
    return Text.assemble((f"{status}{worst.severity}[{worst.rule}]", style))


def _line(entry: Entry) -> Text:
    count = f" in {len(entry.findings):,} prompts" if len(entry.findings) > 1 else ""
    gain = f" {money(entry.projected)} {per(entry.scan.projection.unit)}" * bool(entry.projected)
    said = _heading(entry), count, (gain, "green"), f": {entry.worst.message}"
    return Text.assemble(*said, no_wrap=True, overflow="ellipsis")


def _entry(entry: Entry, verbose: bool) -> Iterator[RenderableType]:
    worst = entry.worst
    yield _heading(entry) + Text(f": {worst.message}", "bold")
    for location in worst.locations if verbose else _telling(worst.locations):
        yield from _evidence(location, SEVERITY_STYLES[worst.severity])
    for detail in worst.details[: None if verbose else DETAILS]:
        yield hanging(Text("   | ", FRAME), detail)
    title = wording.title(entry.scan, worst.prompt, 24) if len(entry.findings) == 1 else ""
    facts = {"fix": worst.fix, "risk": worst.risk, "seen": entry.reach + title}
    for label, fact in facts.items():
        if fact:
            yield hanging(Text.assemble(("   = ", FRAME), (f"{label}: ", "bold")), fact)
    saving = [Text(entry.saving, "green" * bool(entry.projected))] if entry.saving else []
    safe = [Text("no risk")] if entry.projected and not worst.risk else []
    outcome = [*saving, *safe, Text(f"{worst.confidence} confidence")]
    yield hanging(Text("   = ", FRAME), Text("; ").join(outcome))


def _telling(locations: Sequence[Location]) -> Sequence[Location]:
    """A second place is shown only if it says something that the first does not."""
    first = locations[:LOCATIONS]
    return first if len({(each.excerpt, each.note) for each in first}) > 1 else first[:1]


def _evidence(location: Location, style: str) -> Iterator[RenderableType]:
    quote, note = location.excerpt, location.note
    aside = f" ({note})" if note and not quote else ""
    yield hanging(Text("  --> ", FRAME), wording.place(location) + aside)
    if quote:
        gutter = Text("   | ", FRAME)
        yield hanging(gutter, Text.assemble(quote.before, (quote.span, style), quote.after))
        indent, carets = cell_len(quote.before), "^" * max(1, cell_len(quote.span))
        marks = " " * indent + carets
        if note and cell_len(note) < indent:
            marks = note.rjust(indent - 1) + " " + carets
        elif note:
            marks += f" {note}"
        yield hanging(gutter, Text(marks, style))


def _inventory(scan: Scan) -> Iterator[RenderableType]:
    prompts = (
        f"{prompt.id}{wording.title(scan, prompt.id)}: {plural(prompt.totals.calls, 'call')},"
        f" {money(prompt.totals.cost_usd)}"
        for prompt in scan.prompts
    )
    yield _row("Prompts", *prompts)
    gauges = (
        f"{name}: " + ", ".join(f"{key} {round(value, 3):,}" for key, value in gauge.items())
        for name, gauge in scan.gauges.items()
    )
    if scan.gauges:
        yield _row("Gauges", *gauges)


def _caveats(scan: Scan, verbose: bool) -> Iterator[RenderableType]:
    for heading, paragraphs in caveats(scan, verbose).items():
        is_loud = heading in ("Skipped", "Unpriced")
        lines = (Text(paragraph, "" if is_loud else "dim") for paragraph in paragraphs)
        yield _row(heading, *lines, style="yellow" if is_loud else "dim")


def _closing(scan: Scan, verbose: bool) -> Iterator[RenderableType]:
    if failed := [wording.verdict(gate, scan) for gate in scan.gates if not gate.passed]:
        yield _row("Failed", *failed, style="bold red")
    passed = [wording.verdict(gate, scan) for gate in scan.gates if gate.passed]
    if passed and (verbose or scan.comparison):
        yield _row("Passed", *passed, style="bold green")
    if step := wording.first_step(wording.entries(scan)):
        entry, advice = step
        yield _row("Do first", Text.assemble((f"{entry.worst.rule}: ", "bold"), advice))
    elif not any(score is not None for score in scan.categories.values()):
        yield Text("No rule could be checked.", "bold yellow")
    elif not failed:
        yield Text("No errors or warnings." if scan.findings else "Nothing to fix.", "bold green")
