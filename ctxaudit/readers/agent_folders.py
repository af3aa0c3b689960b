"""Where coding agents keep their transcripts on this machine."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ctxaudit.errors import UsageError


class AgentFolder(NamedTuple):
    agent: str
    home: str
    variable: str  # of the environment, which moves `home`
    folder: str
    files: str  # a glob


_KNOWN = (
    AgentFolder("Claude Code", "~/.claude", "CLAUDE_CONFIG_DIR", "projects", "**/*.jsonl"),
    AgentFolder("Claude Code", "~/.config/claude", "CLAUDE_CONFIG_DIR", "projects", "**/*.jsonl"),
    AgentFolder("Codex", "~/.codex", "CODEX_HOME", "sessions", "**/*.jsonl*"),
    AgentFolder("Codex", "~/.codex", "CODEX_HOME", "archived_sessions", "**/*.jsonl*"),
    AgentFolder("Gemini CLI", "~/.gemini", "", "tmp", "*/chats/**/*.json*"),
    AgentFolder("Copilot CLI", "~/.copilot", "", "session-state", "*/events.jsonl"),
)


def agent_logs() -> dict[str, str]:
    """A glob for each folder that holds any, with words that say whose and where it is."""
    found = dict(_found())
    if not found:
        places = ", ".join(dict.fromkeys(str(_folder(each)) for each in _KNOWN))
        raise UsageError(f"no coding agent's logs are in {places}. Name your logs: spend PATH")
    return found


def _found() -> Iterator[tuple[str, str]]:
    for each in _KNOWN:
        if any((folder := _folder(each)).glob(each.files)):
            yield f"{glob.escape(str(folder))}/{each.files}", f"{each.agent} in {folder}"


def _folder(known: AgentFolder) -> Path:
    return Path(os.environ.get(known.variable) or known.home, known.folder).expanduser()
