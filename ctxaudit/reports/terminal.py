"""The report of `ctxaudit scan` on a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from textwrap import indent

from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from ctxaudit.audit import Location
from ctxaudit.pipeline import Report
from ctxaudit.reports import diff, wording
from ctxaudit.reports.budget import budget_lines
from ctxaudit.reports.caveats import caveats
from ctxaudit.reports.figures import money, per, percent, plural
from ctxaudit.reports.plain import WIDTH
from ctxaudit.reports.style import (
    MARGIN,
    SEVERITY_STYLES,
    ZONE_COLOURS,
    hanging,
    plain,
    row,
    unbroken,
)
from ctxaudit.reports.text_changes import text_causes
from ctxaudit.reports.wording import FindingGroup
from ctxaudit.results.model import ScanResult

IN_FULL = 5  # entries; the rest take a line each
DETAILS = 4
BAR = 60
SHORT_BAR = 12  # leaves room for the legend on its line
SHADES = "█▓▒░"  # of the largest zones, so that the bar reads without colour
FRAME = "bold blue"


def render(report: Report, verbose: bool) -> str:
    return plain(*parts(report.scan, verbose))


def parts(scan: ScanResult, verbose: bool = False) -> Iterator[RenderableType]:
    """Where all is well, a few lines with no gaps between them."""
    if (
        scan.budgets == ()
        and not (scan.findings or scan.skipped or scan.comparison)
        and scan.passed
    ):
        yield "No prompts found in templates, code or agents' instruction files."
        return
    is_brief = wording.is_quiet(scan) and not verbose
    entries = wording.entries(scan, fold=not verbose)
    full = entries if verbose else [entry for entry in entries if entry.is_pressing][:IN_FULL]
    shown = {id(entry) for entry in full}
    notes = caveats(scan, verbose)
    if is_brief:
        notes.pop("Unchecked", None)  # the last line names them
    sections = [
        _summary(scan, verbose, SHORT_BAR if is_brief else BAR),
        *(_entry(entry, verbose) for entry in full),
        _lines([entry for entry in entries if id(entry) not in shown], is_brief),
        _budget(scan, verbose),
        _inventory(scan) if verbose else (),
        caveat_rows(notes),
        _closing(scan, verbose),
    ]
    for number, section in enumerate(filter(None, map(list, sections))):
        yield from ["", *section] if number and not is_brief else section


def _summary(scan: ScanResult, verbose: bool, bar: int) -> Iterator[RenderableType]:
    yield row("Read", wording.what_was_read(scan))
    if scan.alert:
        yield row("Alert", Text(scan.alert, "bold red"), style="bold red")
    yield row("Score", _scores(scan))
    if scan.budgets == () and not scan.comparison:  # code with a habit, and no prompt to price
        return
    yield row("Spend", wording.spend(scan))
    if avoidable := wording.avoidable(scan):
        yield row("Avoidable", Text(avoidable[0], "bold green"), avoidable[1])
    yield row("Tokens", wording.volume(scan), *_zones(scan, bar), *wording.unseen(scan))
    if change := scan.comparison:
        score = f"; the score was {change.score_before}"
        causes = [*diff.prompt_causes(change, verbose), *diff.finding_causes(change, ("gone",))]
        yield row("Baseline", diff.styled_headline(change) + Text(score), *diff.listed(causes))
        if passages := list(text_causes(change, verbose)):
            yield row("Text", *diff.listed(passages))


def _scores(scan: ScanResult) -> Text:
    def colour(score: int) -> str:
        return "green" if score == 100 else "yellow" if score >= 80 else "red"

    line = Text.assemble((f"{scan.score}/100", f"bold {colour(scan.score)}"))
    for name, score in scan.categories.items():
        line.append(f"  {name} ", "dim")
        line.append(*(("n/a", "dim") if score is None else (str(score), colour(score))))
    return line


def _zones(scan: ScanResult, width: int) -> list[Text]:
    """A bar, with its legend flowing on behind it."""
    shares = wording.zone_shares(scan)
    edges = pairwise(round(width * edge) for edge in accumulate(shares.values(), initial=0))
    bar, keys = Text(), []
    for rank, ((zone, share), (start, end)) in enumerate(zip(shares.items(), edges, strict=True)):
        shade, colour = SHADES[rank : rank + 1] or "·", ZONE_COLOURS[zone]
        bar.append(shade * (end - start), colour)
        if share >= 0.01 or end > start:
            name = zone.replace("_", " ")
            keys.append(Text.assemble((shade, colour), f" {name} {percent(share)}"))
    lines = [bar]
    for key in keys:
        if len(lines[-1]) + 2 + len(key) > WIDTH - MARGIN:
            lines.append(key)
        else:
            lines[-1].append("  ").append(key)
    return lines if keys else []


def _heading(entry: FindingGroup) -> Text:
    worst = entry.worst
    status = f"{worst.status} " if worst.status else ""
    style = "dim" if worst.status == "known" else SEVERITY_STYLES[worst.severity]
    return Text.assemble((f"{status}{worst.severity}[{worst.rule}]", style))


def _lines(entries: Sequence[FindingGroup], is_brief: bool) -> Iterator[RenderableType]:
    for entry in entries:
        where = entry.places if len(entry.findings) > 1 else entry.worst.part
        count = f" in {where}" if where else ""
        gain = f" ({money(entry.projected)} {per(entry.scan.projection.unit)})"
        gist = wording.gist(entry.worst.message)
        said = count, (gain * bool(entry.projected), "green"), f": {gist}"
        yield Text.assemble(_heading(entry), *said)
    if entries and not is_brief:
        yield Text("--verbose shows every finding in full.", "dim")


def _entry(entry: FindingGroup, verbose: bool) -> Iterator[RenderableType]:
    worst = entry.worst
    yield _heading(entry) + Text(f": {worst.message}", "bold")
    for location in worst.locations if verbose else wording.telling(worst.locations):
        yield from evidence(location, SEVERITY_STYLES[worst.severity])
    for detail in worst.details[: None if verbose else DETAILS]:
        yield hanging(Text("   | ", FRAME), detail)
    facts = {
        "source": wording.source(worst),
        "fix": worst.fix,
        "risk": worst.risk,
        "seen": entry.reach,
    }
    for label, fact in facts.items():
        if fact:
            yield hanging(Text.assemble(("   = ", FRAME), (f"{label}: ", "bold")), fact)
    saving = [Text(entry.saving, "green" * bool(entry.projected))] if entry.saving else []
    safe = [Text("no risk")] if entry.projected and not worst.risk else []
    outcome = [*saving, *safe, Text(f"{worst.confidence} confidence")]
    yield hanging(Text("   = ", FRAME), Text("; ").join(outcome))


def evidence(location: Location, style: str) -> Iterator[RenderableType]:
    quote, note, marks = location.excerpt, location.note, ""
    if quote:
        start, carets = cell_len(quote.before), "^" * max(1, cell_len(quote.span))
        marks = " " * start + carets
        if cell_len(f"   | {marks} {note}") <= WIDTH:
            marks, note = f"{marks} {note}", ""
        elif cell_len(note) < start:
            marks, note = f"{note} ".rjust(start) + carets, ""
    place = f"{location.file}:{location.line}"
    inside = f"{location.path} ({note})".lstrip() if note else location.path
    fits = cell_len(f"  --> {place} {inside}") <= WIDTH
    yield unbroken(("  --> ", FRAME), place, f" {inside}" * fits)
    if inside and not fits:
        yield hanging(" " * 6, inside)
    if quote:
        yield unbroken(("   | ", FRAME), quote.before, (quote.span, style), quote.after)
        yield unbroken(("   | ", FRAME), (marks, style))


def _budget(scan: ScanResult, verbose: bool) -> Iterator[RenderableType]:
    for number, (heading, facts) in enumerate(budget_lines(scan, verbose)):
        yield row("" if number else "Budget", Text(heading, "bold" if facts else "dim"))
        yield from (hanging(" " * (MARGIN + 2), fact) for fact in facts)


def _inventory(scan: ScanResult) -> Iterator[RenderableType]:
    prompts = (
        f"{prompt.id}: {plural(prompt.totals.calls, 'call')}, {money(prompt.totals.cost_usd)}"
        + (f' "{prompt.title}"' if prompt.title else "")
        for prompt in scan.prompts
    )
    yield row("Prompts", *prompts)
    gauges = (
        f"{name}: " + ", ".join(f"{key} {round(value, 3):,}" for key, value in gauge.items())
        for name, gauge in scan.gauges.items()
    )
    if scan.gauges:
        yield row("Gauges", *gauges)


def caveat_rows(found: Mapping[str, Sequence[str]]) -> Iterator[RenderableType]:
    for heading, paragraphs in found.items():
        is_loud = heading in ("Skipped", "Unpriced")
        prose = (Text(each, "" if is_loud else "dim") for each in paragraphs if "\n" not in each)
        yield row(heading, *prose, style="yellow" if is_loud else "dim")
        yield from (unbroken(indent(each, "    ")) for each in paragraphs if "\n" in each)


def _closing(scan: ScanResult, verbose: bool) -> Iterator[RenderableType]:
    if failed := [wording.verdict(gate, scan) for gate in scan.gates if not gate.passed]:
        yield row("Failed", *failed, style="bold red")
    passed = [wording.verdict(gate, scan) for gate in scan.gates if gate.passed]
    if passed and (verbose or scan.comparison):
        yield row("Passed", *passed, style="bold green")
    if step := wording.first_step(wording.entries(scan)):
        entry, advice = step
        yield row("Do first", Text.assemble((f"{entry.worst.rule}: ", "bold"), advice))
    elif not any(score is not None for score in scan.categories.values()):
        yield Text("No rule could be checked.", "bold yellow")
    elif scan.alert:
        yield row("Do first", "Find out why the calls failed, then capture them again.")
    elif not failed:
        verdict = "No errors or warnings." if scan.findings else "Nothing to fix."
        unchecked = f" Unchecked: {wording.unchecked(scan)}." * bool(scan.unchecked)
        more = f"{unchecked} See --verbose." if unchecked or scan.findings else ""
        yield Text.assemble((verdict, "bold green"), (more * (not verbose), "dim"))
