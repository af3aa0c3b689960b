"""The output file: private, and complete after every call."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from ctxaudit.errors import UsageError


class Tape:
    def __init__(self, path: Path, existing: Literal["refuse", "append", "overwrite"]) -> None:
        self.recorded = 0
        self.failed = 0  # of those recorded
        self.unreadable = 0
        self.unwritten: list[str] = []  # the reason for each
        try:
            if existing == "refuse" and path.is_file() and path.stat().st_size:
                raise UsageError(f"{path} already exists. Pass --overwrite or --append.")
            flags = os.O_RDWR | os.O_CREAT | os.O_APPEND
            self._fd = os.open(path, flags | (os.O_TRUNC if existing == "overwrite" else 0), 0o600)
            if path.is_file():
                path.chmod(0o600)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}.") from None

    def write(self, record: dict[str, Any]) -> None:
        """A full disk must not fail the command's call: it is reported at the end."""
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        try:
            rest = memoryview(b"\n" + line if self._ends_mid_line() else line)
            while rest:
                rest = rest[os.write(self._fd, rest) :]
        except OSError as error:
            self.unwritten.append(str(error.strerror))
        else:
            self.recorded += 1
            self.failed += record.get("status", 200) >= 400

    def close(self) -> None:
        os.close(self._fd)

    def _ends_mid_line(self) -> bool:
        size = os.fstat(self._fd).st_size
        return size > 0 and os.pread(self._fd, 1, size - 1) != b"\n"
