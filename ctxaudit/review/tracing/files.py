"""Files that the code reads, and data in YAML, JSON or TOML."""

import json
import posixpath
import tomllib
from typing import Any

import yaml

from ctxaudit.review.slots import Verbatim
from ctxaudit.review.tracing.scopes import MISSING
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    ANY_KEY,
    MAX_FRAGMENTS,
    TooMuch,
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Use,
    Value,
)
from ctxaudit.trace.rendering import FileLine

MAX_NESTING = 2000  # the YAML parser, being C, would crash rather than raise
_QUICK_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_JOINS = "/", "join", "joinpath", "resolve", "Path", "PurePath", "with_name"
_OF_A_PATH = "open", "str", "URL", "fileURLToPath", "abspath", "realpath", "file"


def call(tracer: Tracer, callee: Unknown, use: Use) -> Value:
    found = None
    if callee.last in ("read", "read_text", "text"):
        found = read(tracer, callee.owner)
    elif callee.last in ("readFileSync", "readFile", "readTextFile", "readTextFileSync"):
        found = read(tracer, use.given(0))
    elif callee.last in ("load", "loads", "safe_load", "parse"):
        first = use.given(0)
        words = first if isinstance(first, TracedText) else read(tracer, first)
        if words and words.fragments and (text := words.known):
            tracer.spend(len(text) // 1000)
            try:
                found = parsed(text, words.fragments[0].at)
            except ValueError:
                return MISSING
    return MISSING if found is None else found


def read(tracer: Tracer, path: Value) -> TracedText | None:
    """The repository's file whose path ends as that one does."""
    steps = _steps(path, 8)
    tail = "/".join(step.outline for step in steps).rpartition(ANY_KEY)
    name = tail[2].partition("/")[2] if tail[1] else tail[2]
    if not name or name.startswith("/"):
        return None
    file = tracer.repository.find(name, near=steps[-1].fragments[-1].at.file)
    return whole(tracer, file) if file else None


def whole(tracer: Tracer, file: str) -> TracedText | None:
    text = tracer.repository.text(file)
    if text is None:
        return None
    tracer.used.add(file)
    tracer.spend(text.count("\n") // 20)
    return TracedText.of(text, FileLine(file, 1))


def _steps(path: Value, depth: int) -> list[TracedText]:
    """The strings that a path was put together from."""
    if isinstance(path, TracedText):
        return [path] if path.fragments else []
    if not isinstance(path, Unknown) or not depth:
        return []
    receiver = _steps(path.owner and path.owner.owner, depth - 1)
    if path.last in _JOINS:
        last = path.arguments[-1] if path.arguments else None
        if isinstance(last, Unknown) and not _steps(last, depth - 1):
            return []
        return receiver + [step for each in path.arguments for step in _steps(each, depth - 1)]
    if path.last in _OF_A_PATH:
        return receiver or _steps(next(iter(path.arguments), None), depth - 1)
    return []


def parsed(text: str, at: FileLine) -> Value:
    """Raises `ValueError`, with the line where that is known."""
    suffix = posixpath.splitext(at.file)[1]
    try:
        if suffix in (".json", ".toml"):
            return located((tomllib if suffix == ".toml" else json).loads(text), text, at)
        if text.count("[") + text.count("{") + text.count("- -") > MAX_NESTING:
            return _composed(yaml.compose(text, yaml.SafeLoader), at, {})
        return _composed(yaml.compose(text, _QUICK_LOADER), at, {})
    except yaml.MarkedYAMLError as error:
        line = at.line + (error.problem_mark.line if error.problem_mark else 0)
        raise ValueError(f"not valid YAML at line {line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise ValueError("not valid YAML") from None


def _composed(node: yaml.Node | None, start: FileLine, made: dict[int, Value]) -> Value:
    if node is None or id(node) in made:
        return made.get(id(node))
    at = FileLine(start.file, start.line + node.start_mark.line)
    made[id(node)] = None
    if isinstance(node, yaml.SequenceNode):
        value: Value = TracedList(tuple(_composed(each, start, made) for each in node.value))
    elif isinstance(node, yaml.MappingNode):
        value = TracedMap()
        for key, each in node.value:
            inner = _composed(each, start, made)
            if key.value == "<<" and isinstance(inner, TracedMap):
                value.values = inner.values | value.values
            elif isinstance(key.value, str):
                value.values[key.value] = inner
                value.lines[key.value] = FileLine(start.file, start.line + key.start_mark.line)
    elif node.tag.endswith((":int", ":float", ":bool", ":null")):
        value = yaml.safe_load(node.value)
    else:
        is_block = getattr(node, "style", None) in ("|", ">")
        value = TracedText.of(node.value, FileLine(at.file, at.line + is_block))
    made[id(node)] = value
    return value


def located(data: Any, text: str, start: FileLine) -> Value:
    """These parsers keep no lines, so each string is looked for behind the one before."""
    offset, line, left = 0, start.line, MAX_FRAGMENTS

    def convert(data: Any) -> Value:
        nonlocal offset, line, left
        if (left := left - 1) < 0:
            raise TooMuch
        if isinstance(data, dict):
            return TracedMap({key: convert(each) for key, each in data.items()})
        if isinstance(data, list):
            return TracedList(tuple(map(convert, data)))
        if not isinstance(data, str):
            return data if isinstance(data, int | float) else None
        found = text.find(data.partition("\n")[0][:30], offset, offset + 20_000)
        if found >= 0:
            line, offset = line + text.count("\n", offset, found), found
        if found >= 0 and text.startswith(data[:200], found):
            return TracedText.of(data, FileLine(start.file, line))
        return TracedText(
            Verbatim(each, FileLine(start.file, line)) for each in data.splitlines(True)
        )

    return convert(data)
