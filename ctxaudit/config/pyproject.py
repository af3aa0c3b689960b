"""The `[tool.ctxaudit]` table of a pyproject.toml."""

import json
import re
import tomllib
from functools import partial
from pathlib import Path

from ctxaudit.config.documents import Document, KeyPath, text_of
from ctxaudit.errors import UsageError


def load_section(path: Path, *, required: bool = False) -> Document | None:
    try:
        text = text_of(path.read_bytes())
        # Another project's file may be broken, and that is no concern of ours.
        tools = tomllib.loads(text).get("tool") if required or "ctxaudit" in text else None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    if isinstance(tools, dict) and "ctxaudit" in tools:
        data = json.loads(json.dumps(tools["ctxaudit"], default=str))  # dates become text
        return Document(path, data, partial(_line, text))
    if required:
        raise UsageError(f"{path}: there is no [tool.ctxaudit] table.")
    return None


def _line(text: str, key_path: KeyPath) -> int:
    """tomllib keeps no positions, so this follows the keys through the text."""
    position = max(text.find("[tool.ctxaudit"), 0)
    for parent, step in zip(("", *key_path), key_path, strict=False):
        if isinstance(step, int):
            pattern, skipped = rf"{re.escape(str(parent))}\]\]", step
        else:
            pattern, skipped = rf"""(?<![\w-]){re.escape(step)}["']?[ \t]*[=.\]]""", 0
        starts = [match.start() for match in re.compile(pattern).finditer(text, position)]
        position = starts[skipped] if skipped < len(starts) else position
    return text.count("\n", 0, position) + 1
