"""Reports that go to files."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from ctxaudit.audit.rulebook import rule_files
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers.sources import files_of
from ctxaudit.reports.output import check_name


def check(paths: Sequence[Path], logs: Sequence[str], settings: Settings) -> None:
    """That these can be written, and that none is an input."""
    for path in paths:
        check_name(path)
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise UsageError(f"cannot write {path}: {problem}.")
    if existing := [path for path in paths if path.is_file()]:
        rules = (file for folder in settings.rules for file in rule_files(folder))
        named = settings.source, settings.baseline, settings.results, settings.prices
        others = filter(None, (*named, *rules))
        _spare_inputs(existing, [*logs, *map(str, others)])


def write(path: Path, text: str | Iterable[str], *, private: bool = False) -> None:
    """Whole or not at all. A file that is replaced keeps its permissions."""

    def fill(file: Path) -> None:
        with file.open("w", encoding="utf-8", errors="replace", newline="") as out:
            out.writelines([text] if isinstance(text, str) else text)

    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            fill(path)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ctxaudit-") as folder:
            draft = Path(folder, target.name)
            fill(draft)
            if target.exists():
                shutil.copymode(target, draft)
            elif private:
                draft.chmod(0o600)
            draft.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}.") from None


def _spare_inputs(paths: Sequence[Path], inputs: Sequence[str]) -> None:
    """An earlier report that lies in a scanned folder is no input, and may be replaced."""
    from ctxaudit.scoring.baseline import read_report

    for path in filter(_is_standard_input, paths if "-" in inputs else ()):
        raise UsageError(f"cannot write {path}: it is an input.")
    names = (name.removeprefix("file://") for name in inputs)
    local = (name for name in names if "://" not in name and name != "-")
    # Listing a pipe would drain it.
    listed = (name for name in local if not Path(name).is_fifo())
    for file in files_of(listed):
        for path in paths:
            is_input = isinstance(file.place, Path) and path.samefile(file.place)
            if is_input and (file.named or not read_report(path)):
                raise UsageError(f"cannot write {path}: it is an input.")


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    except (AttributeError, OSError):  # it is closed, or no real file
        return False
