"""The formats of a scan's report, and where each goes."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ctxaudit.config import Settings
from ctxaudit.errors import UsageError, did_you_mean
from ctxaudit.pipeline import Report
from ctxaudit.reports import files
from ctxaudit.reports.output import as_json, emit

FORMATS = "text", "json", "markdown", "sarif", "junit", "html"
# A format's module and a file's extension, where they are not the format's name.
MODULES = {"text": "terminal", "html": "html.page"}
EXTENSIONS = {"txt": "text", "md": "markdown", "xml": "junit"}


class Publisher:
    """Prints in one format and writes each `[FORMAT:]FILE`. Make it before the log is read."""

    def __init__(
        self, printed: str, outputs: Sequence[str], logs: Sequence[str], settings: Settings
    ) -> None:
        if printed not in FORMATS:
            known = f"use {', '.join(FORMATS)}.{did_you_mean(printed, FORMATS)}"
            raise UsageError(f"unknown format {printed!r}: {known}")
        self._printed, self._files = printed, dict[Path, str]()
        for name, path in map(_parse, outputs):
            if path.resolve() in map(Path.resolve, self._files):
                raise UsageError(f"{path} is given to --output twice.")
            self._files[path] = name
        files.check(list(self._files), logs, settings)

    @property
    def shows_calls(self) -> bool:
        return "html" in (self._printed, *self._files.values())

    def publish(self, report: Report, verbose: bool) -> None:
        for path, name in self._files.items():
            files.write(path, _rendered(name, report, verbose))
        if self._printed == "text":
            from ctxaudit.reports import style, terminal

            style.show(*terminal.parts(report.scan, verbose))
        else:
            emit(_rendered(self._printed, report, verbose))


def _rendered(name: str, report: Report, verbose: bool) -> str:
    """A format is imported when it is used, so that a run pays only for its own."""
    if name == "json":
        return as_json(report.scan)
    return str(import_module(f"ctxaudit.reports.{MODULES.get(name, name)}").render(report, verbose))


def _parse(output: str) -> tuple[str, Path]:
    name, _, file = output.partition(":")
    if name in FORMATS and file:
        return name, Path(file)
    extension = Path(output).suffix.lower().removeprefix(".")
    if (name := EXTENSIONS.get(extension, extension)) not in FORMATS:
        raise UsageError(
            f"{output}: its extension names no format. Write FORMAT:FILE, with one of"
            f" {', '.join(FORMATS)}."
        )
    return name, Path(output)
