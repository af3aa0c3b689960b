"""Fills the page's template, which escapes every value."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from itertools import islice
from math import ceil, floor, log10
from shlex import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from ctxaudit.analysis.history.threads import largest_threads
from ctxaudit.analysis.tools.use import tool_use
from ctxaudit.excerpts import clean, shorten
from ctxaudit.pipeline import Report
from ctxaudit.reports import diff, figures, wording
from ctxaudit.reports.caveats import caveats
from ctxaudit.results.model import ScanResult
from ctxaudit.results.sessions import SessionView

# However large the log, the page holds no more than this.
LIMITS = {"sessions": 6, "tools": 10, "prompts": 8, "findings": 60, "details": 12, "notes": 20}
LONGEST = 800  # columns of one text


def render(report: Report, verbose: bool) -> str:
    scan, log = report.scan, report.result.log
    css = files(__package__).joinpath("templates", "page.css").read_text("utf-8")
    threads = largest_threads(log, LIMITS["sessions"])
    tools = tool_use(log)
    return (
        _environment()
        .get_template("page.html")
        .render(
            scan=scan,
            verbose=verbose,
            css=css,
            css_hash=b64encode(sha256(css.encode()).digest()).decode(),
            sources=sorted(map(clean, {call.file for call in log.trace.calls})),
            titles={each.id: f"“{each.title}”" if each.title else "" for each in scan.prompts},
            entries=wording.entries(scan, fold=not verbose),
            sessions=[SessionView(thread, log) for thread in threads],
            tools=[(clean(name), use) for name, use in islice(tools.items(), LIMITS["tools"])],
            tool_count=len(tools),
            caveats=_notes(scan, verbose),
        )
    )


def _notes(scan: ScanResult, verbose: bool) -> dict[str, list[str]]:
    """A page has room to name every unchecked rule."""
    brief, full = caveats(scan, verbose), caveats(scan, verbose=True)
    return {name: full[name] if name == "Unchecked" else said for name, said in brief.items()}


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: shorten(value, LONGEST) if type(value) is str else value,
    )
    environment.globals |= {"wording": wording, "diff": diff, "limits": LIMITS, "ticks": _ticks}
    environment.filters |= {"quote": quote, "short": _short}
    for figure in figures.money, figures.per, figures.percent, figures.plural, figures.tokens:
        environment.filters[figure.__name__] = figure
    return environment


def _ticks(top: float, most: int) -> range:
    unit = 10 ** max(0, floor(log10(top / most)))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * most >= top)
    return range(0, ceil(top + 0.5), step)


def _short(count: int) -> str:
    size, suffix = (1e6, "M") if count >= 1e6 else (1e3, "k") if count >= 1e3 else (1, "")
    return f"{count / size:g}{suffix}"
