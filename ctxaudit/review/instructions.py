"""The files that a coding agent loads into every call."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxaudit.review.draft import Draft, DraftMessage
from ctxaudit.review.repository import Repository
from ctxaudit.review.slots import Verbatim
from ctxaudit.review.values import TracedText
from ctxaudit.trace.rendering import FileLine, Habit, Sign

MAX_HOPS = 5  # of imports
MIN_REPEAT = 40  # characters of a line
_IMPORT = re.compile(r"(?<![\w`])@((?:[~\w./-]|\\ )*[\w/])")
_CODE_SPAN = re.compile(r"`[^`]*`")
_HEADER = re.compile(r"---[ \t]*\n(.*?\n)?---[ \t]*(\n|$)", re.DOTALL)
# Not YAML: Cursor writes `globs: *.ts`, which YAML refuses.
_HEADER_FIELD = re.compile(r"^(\w[\w-]*):(.*(?:\n[ \t-].*)*)", re.MULTILINE)


class CodingAgent(NamedTuple):
    """Paths are patterns, from a project's folder."""

    memory: Sequence[str]  # loaded whole, in this order
    rules: str = ""  # loaded whole, or only as described, as each one's header says
    described: str = ""  # only the name and the description are loaded
    servers: str = ""  # its MCP configuration
    model: str | None = None
    imports: bool = False


AGENTS = (
    CodingAgent(
        ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
        r"\.claude/rules/.*\.md",
        r"\.claude/(skills/.*/SKILL|agents/.*|commands/.*)\.md",
        ".mcp.json",
        "claude-sonnet-4-5",
        imports=True,
    ),
    CodingAgent(("AGENTS.md",), described=r"\.(agents|codex)/skills/.*/SKILL\.md", model="gpt-5"),
    CodingAgent(
        ("GEMINI.md",), servers=".gemini/settings.json", model="gemini-2.5-pro", imports=True
    ),
    CodingAgent((".cursorrules",), r"\.cursor/rules/.*\.mdc?", servers=".cursor/mcp.json"),
    CodingAgent(
        (".github/copilot-instructions.md",),
        r"\.github/instructions/.*\.instructions\.md",
        r"\.github/skills/.*/SKILL\.md",
        ".vscode/mcp.json",
    ),
)


def drafts_of_agents(repository: Repository) -> list[Draft]:
    """One for each agent and project. A file deeper in a project is loaded only on demand."""
    drafts: list[Draft] = []
    candidates = [f for f in repository.reviewed if f.endswith((".md", ".mdc", "rules", ".json"))]
    for agent in AGENTS:
        ways = [
            *map(re.escape, agent.memory),
            agent.rules,
            agent.described,
            re.escape(agent.servers),
        ]
        own = re.compile(rf"(|.*?/)({'|'.join(filter(None, ways))})")
        found = [match for file in candidates if (match := own.fullmatch(file))]
        folders = sorted({match[1] for match in found})
        for folder in (f for f in folders if not any(f != g and f.startswith(g) for g in folders)):
            files = [match[0] for match in found if match[0].startswith(folder)]
            drafts.append(_draft(repository, agent, folder, files))
    # Where CLAUDE.md imports AGENTS.md, it is counted once.
    imported = {file for draft in drafts for file in draft.files - {draft.at.file}}
    return [draft for draft in drafts if draft.at.file not in imported]


def _draft(repository: Repository, agent: CodingAgent, folder: str, files: list[str]) -> Draft:
    first = [folder + name for name in agent.memory if folder + name in files]
    files = first + [file for file in files if file not in first]
    draft = Draft(files[0], FileLine(files[0], 1), "instructions", model=agent.model)
    later = 0
    for file in files:
        name, text = file.removeprefix(folder), repository.text(file) or ""
        header = _HEADER.match(text)
        written = _HEADER_FIELD.findall(header[1] or "") if header else []
        fields = {key: value.strip(" \"'") for key, value in written}
        if name == agent.servers:
            draft.left_out += _servers(repository, file, text)
        elif file in first or (re.fullmatch(agent.rules, name) and _always_applies(file, fields)):
            _load(repository, draft, file, MAX_HOPS * agent.imports, header[0] if header else "")
        else:
            later += 1
            is_listed = re.fullmatch(f"{agent.described}|{agent.rules}", name)
            if is_listed and fields.get("description") and "disable-model-invocation" not in fields:
                listing = f"{fields.get('name', posixpath.basename(file))}: {fields['description']}"
                line = text.count("\n", 0, text.find("description:")) + 1
                draft.messages.append(
                    DraftMessage("system", TracedText.of(listing, FileLine(file, line)))
                )
        draft.files.add(file)
    if later:
        draft.left_out.append(f"{later} {'files' if later > 1 else 'file'} loaded only on demand")
    draft.signs += _said_twice(draft)
    return draft


def _always_applies(file: str, fields: dict[str, str]) -> bool:
    if ".cursor/" in file:
        return fields.get("alwaysApply", "").lower() == "true"
    return fields.get("applyTo") in ("**", "**/*") if ".github/" in file else "paths" not in fields


def _load(repository: Repository, draft: Draft, file: str, hops: int, header: str = "") -> None:
    if any(message.words.fragments[0].at.file == file for message in draft.messages):
        return
    text = (repository.text(file) or "").removeprefix(header)
    words = TracedText.of(text, FileLine(file, 1 + header.count("\n")))
    draft.files.add(file)
    if text.strip():
        draft.messages.append(DraftMessage("system", words))
    for line in _prose(words) if hops else ():
        for path in _IMPORT.findall(_CODE_SPAN.sub("", line.text)):
            imported = repository.beside(file, path.replace("\\ ", " "))
            if imported in repository.files:
                _load(repository, draft, imported, hops - 1)
            elif path.endswith(".md"):
                repository.skip(
                    file, line.at.line, f"{path!r} is not among the files, and is left out"
                )


def _prose(words: TracedText) -> Iterator[Verbatim]:
    """The lines outside fenced code."""
    is_code = False
    for line in words.fragments:
        if isinstance(line, Verbatim) and line.text.lstrip().startswith(("```", "~~~")):
            is_code = not is_code
        elif isinstance(line, Verbatim) and not is_code:
            yield line


def _servers(repository: Repository, file: str, text: str) -> list[str]:
    """Only their names are read: the rest may hold keys."""
    try:
        data = json.loads(re.sub(r"(?m)^\s*//.*", "", text))
        names = sorted(data.get("mcpServers") or data.get("servers") or ())
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        repository.skip(file, getattr(error, "lineno", 1), "not a JSON object of MCP servers")
        return []
    return [f"the tools of MCP servers ({', '.join(map(str, names))})"] * bool(names)


def _said_twice(draft: Draft) -> Iterator[Sign]:
    first: dict[str, FileLine] = {}
    for line in (line for message in draft.messages for line in _prose(message.words)):
        words = " ".join(re.findall(r"\w+", line.text.lower().lstrip("0123456789")))
        if len(words) < MIN_REPEAT or line.text.startswith(("#", "|")):
            continue
        if (earlier := first.setdefault(words, line.at)) != line.at:
            origins = (
                line.at._replace(note="said again here"),
                earlier._replace(note="first said here"),
            )
            yield Sign(Habit.SAID_TWICE, origins, len(line.text))
