"""The formats of a scan's report."""

from collections.abc import Callable
from importlib import import_module

from ctxaudit.pipeline import Report
from ctxaudit.reports.output import as_json


def _rendered_by(module: str) -> Callable[[Report], str]:
    """Imported when first used, so that a run pays only for its own formats."""
    return lambda report: str(import_module(f"ctxaudit.reports.{module}").render(report))


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": _rendered_by("terminal"),
    "json": lambda report: as_json(report.scan),
    "markdown": _rendered_by("markdown"),
    "sarif": _rendered_by("sarif"),
    "junit": _rendered_by("junit"),
    "html": _rendered_by("html.page"),
}
# A file's extension, where it is not the name of its format.
EXTENSIONS = {"txt": "text", "md": "markdown", "xml": "junit"}
