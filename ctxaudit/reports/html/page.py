"""Fills the page's template, which escapes every value."""

from math import floor, log10
from shlex import quote

from jinja2 import Environment

from ctxaudit.analysis.history.threads import costliest_threads
from ctxaudit.excerpts import clean, shorten
from ctxaudit.pipeline import Report
from ctxaudit.reports import diff, figures, wording
from ctxaudit.reports.budget import budget_lines
from ctxaudit.reports.caveats import caveats
from ctxaudit.reports.html.frame import page_environment
from ctxaudit.reports.html.money import Money
from ctxaudit.results.model import ScanResult
from ctxaudit.results.sessions import SessionView

# However large the log, the page holds no more than this.
LIMITS = {"sessions": 4, "rows": 8, "findings": 60, "details": 12, "notes": 20}
LONGEST = 800  # columns of one text


def render(report: Report, verbose: bool) -> str:
    scan, log = report.scan, report.result.log
    threads = costliest_threads(log, LIMITS["sessions"])
    return (
        _environment()
        .get_template("page.html")
        .render(
            scan=scan,
            verbose=verbose,
            title=f"ctxaudit: {scan.score}/100",
            sources=sorted(map(clean, {call.file for call in log.trace.reported})),
            titles={each.id: f"“{each.title}”" if each.title else "" for each in scan.prompts},
            entries=wording.entries(scan, fold=not verbose),
            sessions=[SessionView(thread, log) for thread in threads],
            spend=Money(report, LIMITS["rows"]) if scan.budgets is None else None,
            budgets=budget_lines(scan, verbose),
            caveats=_notes(scan, verbose),
        )
    )


def _notes(scan: ScanResult, verbose: bool) -> dict[str, list[str]]:
    """A page has room to name every unchecked rule."""
    brief, full = caveats(scan, verbose), caveats(scan, verbose=True)
    return {name: full[name] if name == "Unchecked" else said for name, said in brief.items()}


def _environment() -> Environment:
    environment = page_environment(__package__)
    environment.finalize = lambda value: shorten(value, LONGEST) if type(value) is str else value
    environment.globals |= {"wording": wording, "diff": diff, "limits": LIMITS, "ticks": _ticks}
    environment.filters |= {"quote": quote, "short": _short}
    for name in "duration", "money", "per", "percent", "plural", "tokens":
        environment.filters[name] = getattr(figures, name)
    return environment


def _ticks(top: float, most: int, least: float = 1) -> list[float]:
    """Round numbers from 0 to `top`, no closer than `least`."""
    unit = max(least, 10 ** floor(log10(top / most)))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * most >= top)
    return [number * step for number in range(int(top / step) + 1)]


def _short(count: int) -> str:
    size, suffix = (1e6, "M") if count >= 1e6 else (1e3, "k") if count >= 1e3 else (1, "")
    return f"{count / size:g}{suffix}"
