"""Sample values and tool definitions: from `--vars`, `--tools`, or a template's own header."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ctxaudit.config.documents import load_document, text_of
from ctxaudit.errors import UsageError
from ctxaudit.review.messages import tools_in
from ctxaudit.review.slots import Filler, PromptSlot, Provenance, judge
from ctxaudit.review.tracing.files import located
from ctxaudit.review.values import TooMuch, TracedList, TracedMap, TracedText, Value, plain
from ctxaudit.trace.rendering import FileLine


@dataclass(frozen=True)
class Samples:
    """What the user says of the calls."""

    values: TracedMap = field(default_factory=TracedMap)
    tools: Sequence[Any] = ()


def read_samples(values: Path | None, tools: Path | None) -> Samples:
    return Samples(_values(values) if values else TracedMap(), _tools(tools) if tools else ())


def _values(path: Path) -> TracedMap:
    data = _read(path)
    cases = data if isinstance(data, list) else [data]
    if not all(isinstance(case, dict) for case in cases):
        raise UsageError(
            f"{path}: give YAML or JSON that maps names to values, or a list of such cases."
        )
    try:
        return sampled(located(cases[:20], "", FileLine(str(path), 1)))
    except (TooMuch, RecursionError):
        raise UsageError(f"{path}: the values are too large.") from None


def _tools(path: Path) -> list[Any]:
    try:
        tools = tools_in(located(_read(path), "", FileLine(str(path), 1)))
    except (TooMuch, RecursionError):
        raise UsageError(f"{path}: the tools are too large.") from None
    if not tools:
        raise UsageError(
            f"{path}: give a list of tools that each have a name, or MCP's tools/list reply."
        )
    return tools


def sampled(cases: Value) -> TracedMap:
    """The first case, with a slot for each text. What differs in another case changes."""
    listed = cases.values if isinstance(cases, TracedList) else [cases]
    tables = [case for case in listed if isinstance(case, TracedMap)]
    found = TracedMap()
    for name, value in tables[0].values.items() if tables else ():
        own = plain(value)
        others = [plain(case.values[name]) for case in tables[1:20] if name in case.values]
        differs = any(other != own for other in others) if others else None
        found.values[name] = _slotted(value, name, differs, Filler.STEADY)
    return found


def _slotted(value: Value, name: str, differs: bool | None, whole: Filler) -> Value:
    filler = judge(name) if judge(name) is not Filler.STEADY else whole
    if isinstance(value, TracedMap):
        inherited = filler if filler is Filler.INPUT else Filler.STEADY
        inner = {k: _slotted(v, f"{name}.{k}", differs, inherited) for k, v in value.values.items()}
        return replace(value, values=inner)
    if isinstance(value, TracedList):
        return TracedList(
            tuple(_slotted(each, f"{name}[]", differs, filler) for each in value.values)
        )
    if isinstance(value, int | float) and not isinstance(value, bool) and filler.changes:
        value = TracedText.of(str(value), FileLine("", 1))
    if not isinstance(value, TracedText) or not value.fragments:
        return value
    if differs and not filler.changes and filler is not Filler.DATE:
        filler = Filler.INPUT
    elif differs is False and filler in (Filler.INPUT, Filler.USER):
        filler = Filler.STEADY
    provenance = Provenance(filler, by_name=differs is None)
    return TracedText([PromptSlot(name, value.fragments[0].at, provenance, value.outline)])


def _read(path: Path) -> Any:
    if path.suffix.lower() != ".json":
        return load_document(path).data
    try:
        return json.loads(text_of(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
