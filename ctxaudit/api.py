"""The classes that the Python API returns."""

from ctxaudit.results.model import Finding, ScanResult

__all__ = ["Finding", "Scan"]


class Scan(ScanResult):
    """The result of `ctxaudit.scan`. As a string, it is the terminal's report."""

    def __repr__(self) -> str:
        return f"<Scan passed={self.passed} score={self.score} findings={len(self.findings)}>"

    def __str__(self) -> str:
        from ctxaudit.reports import style, terminal

        return style.plain(*terminal.parts(self))
