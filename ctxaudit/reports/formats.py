"""The formats of a scan's report."""

import json
from collections.abc import Callable

from ctxaudit.reports import junit, markdown, sarif, style, terminal
from ctxaudit.reports.report import Report


def as_json(value: object) -> str:
    """Of data, or of dataclasses."""
    return json.dumps(value, indent=2, default=vars) + "\n"


def _html(report: Report) -> str:
    from ctxaudit.reports.html import page  # the chart library is slow to import

    return page.render(report)


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": lambda report: style.plain(*terminal.parts(report.scan, report.verbose)),
    "json": lambda report: as_json(report.scan),
    "markdown": markdown.render,
    "sarif": sarif.render,
    "junit": junit.render,
    "html": _html,
}
# A file's extension, where it is not the name of its format.
EXTENSIONS = {"txt": "text", "md": "markdown", "xml": "junit"}
