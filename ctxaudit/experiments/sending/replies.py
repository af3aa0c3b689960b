"""The replies file: a header, then a line for each reply, written as it arrives."""

import json
import os
from contextlib import suppress
from pathlib import Path
from threading import Lock

from pydantic import BaseModel, ValidationError

from ctxaudit.errors import UsageError

FORMAT, VERSION = "ctxaudit-replies", 1


class KeptReply(BaseModel):
    endpoint: str
    key: str  # a hash of the request, which itself is not kept
    seconds: float
    body: str  # as the endpoint sent it


class Replies:
    def __init__(self, path: Path, endpoint: str) -> None:
        self.path, self._endpoint, self._lock = path, endpoint, Lock()
        self.damaged = 0  # lines, such as one that a crash cut short
        self._kept: dict[str, KeptReply] = {}
        self._opening = json.dumps({"format": FORMAT, "version": VERSION}) + "\n"
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise UsageError(f"cannot keep replies in {path}: {problem}.")
        if path.is_file() and path.stat().st_size:
            self._read()

    def get(self, key: str) -> KeptReply | None:
        return self._kept.get(key)

    def open(self) -> None:
        """Before anything is paid for, so that a file that cannot be written loses nothing."""
        self._append("")

    def add(self, key: str, seconds: float, body: str) -> KeptReply:
        kept = KeptReply(endpoint=self._endpoint, key=key, seconds=seconds, body=body)
        self._append(json.dumps(kept.model_dump()) + "\n")
        self._kept[key] = kept
        return kept

    def _append(self, line: str) -> None:
        try:
            with self._lock, open(self.path, "ab", opener=_private) as file:
                file.write((self._opening + line).encode())
                self._opening = ""
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}.") from None

    def _read(self) -> None:
        try:
            with self.path.open("rb") as file:
                self._check(line := file.readline(1000))
                for line in file:
                    self._take(line)
        except OSError as error:
            raise UsageError(f"cannot read {self.path}: {error.strerror}.") from None
        self._opening = "" if line.endswith(b"\n") else "\n"

    def _take(self, line: bytes) -> None:
        try:
            kept = KeptReply.model_validate_json(line)
        except ValidationError:
            self.damaged += bool(line.strip())
            return
        if kept.endpoint == self._endpoint:
            self._kept.setdefault(kept.key, kept)

    def _check(self, line: bytes) -> None:
        header = None
        with suppress(ValueError):
            header = json.loads(line)
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise UsageError(f"{self.path} is not a replies file. Give --replies another name.")
        if header.get("version") != VERSION:
            raise UsageError(f"{self.path} was written by a later ctxaudit. Upgrade to read it.")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
