"""Calls inside what collects or serves logs: Docker, CloudWatch, Datadog, a page of an API.

Only the keys named here are looked into. To search every key would read half of an unknown
format, and count a call once for each place that repeats it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ctxaudit.readers.entry import LogEntry
from ctxaudit.readers.interface import Json, Record, Skip
from ctxaudit.readers.values import decoded, epoch_seconds, first, mapping, name

Recognises = Callable[[Any], object]

UNKNOWN = "not a request, or a record of a known format"
_HOLDERS = frozenset(
    {
        *("log", "line", "message", "@message", "msg", "_raw", "event", "body", "payload"),
        *("jsonPayload", "textPayload", "attributes", "content", "fields", "extra", "properties"),
        *("record", "_source", "data", "result", "value", "values", "results", "hits", "streams"),
        *(
            "events",
            "logEvents",
            "logs",
            "entries",
            "records",
            "items",
            "rows",
            "calls",
            "requests",
        ),
    }
)
_TIMES = ("timestamp", "@timestamp", "time", "date", "ts", "_time")
_LEVELS = 8
_DOCKER_LINE = 16 * 1024  # bytes, after which Docker goes on in another entry
_KEYS_SHOWN = 6
_PLAIN = r"[A-Za-z_]{1,30}"  # any other key might be the log's content


class WrappedEntry(LogEntry):
    """What was found inside an entry. It has the time and the fields of what lay around it."""

    outer: LogEntry
    around: Json

    def complete(self, record: Record) -> None:
        around = self.around
        record.time = record.time or epoch_seconds(first(around, *_TIMES))
        record.session = record.session or name(around.get("session_id"))
        record.fields = {k: around[k] for k in around.keys() - _TIMES} | record.fields

    def line_of(self, item: object) -> int:
        return max(self.line, self.outer.line_of(item))


def unwrapped(entry: LogEntry, recognises: Recognises) -> list[LogEntry]:
    """The known objects within an entry, with the others that are listed beside them."""

    def within(value: Any, around: Json, line: int, levels: int) -> list[LogEntry]:
        value = _opened(value)
        if not (levels and isinstance(value, dict | list)):
            return []
        if isinstance(value, list):
            found = [within(item, around, line, levels - 1) for item in value]
            for n, item in enumerate(value if any(found) else ()):
                if isinstance(item, dict) and not found[n]:
                    found[n] = [LogEntry(entry.line_of(item), item)]
            return [each for inner in found for each in inner]
        line = max(line, entry.line_of(value))
        if value is not entry.value and recognises(value):
            return [WrappedEntry(line, value, entry, around)]
        around = around | {key: inner for key, inner in value.items() if key not in _HOLDERS}
        places = (within(value[key], around, line, levels - 1) for key in value if key in _HOLDERS)
        return next(filter(None, places), [])

    return within(entry.value, {}, entry.line, _LEVELS)


def _opened(value: Any) -> Any:
    """JSON in a line of text, behind any prefix; or a row that is a list of named cells."""
    if isinstance(value, str) and (start := re.search(r'(\[\s*)?\{\s*"', value)):
        return decoded(value[start.start() :])
    if (
        isinstance(value, list)
        and value
        and all(mapping(c).keys() == {"field", "value"} for c in value)
    ):
        return {str(cell["field"]): cell["value"] for cell in value}
    return value


def whole_lines(entries: Iterable[LogEntry | Skip]) -> Iterator[LogEntry | Skip]:
    """Joins the pieces into which Docker cuts a long line."""
    begun: dict[str, tuple[int, list[str]]] = {}  # by stream
    for entry in entries:
        value = entry.value if isinstance(entry, LogEntry) else None
        if not (type(value) is dict and "log" in value and isinstance(value.get("stream"), str)):
            yield entry
            continue
        line, pieces = begun.setdefault(value["stream"], (entry.line, []))
        pieces.append(piece := str(value["log"]))
        if piece.endswith("\n") or len(piece.encode(errors="replace")) < _DOCKER_LINE - 4:
            del begun[value["stream"]]
            yield LogEntry(line, value | {"log": "".join(pieces)}) if pieces[1:] else entry
    yield from (Skip(line, "the line is cut short") for line, _ in begun.values())


def described(value: Any, recognises: Recognises) -> str:
    """What an unknown entry holds, and how to have it read. Only plain names are shown."""
    keys = [key for key in mapping(value) if re.fullmatch(_PLAIN, str(key))]
    if not keys:
        return ""
    if {"schema_version", "findings"} <= set(keys) or str(value.get("format")).startswith(
        "ctxaudit-"
    ):
        return ". It was written by ctxaudit, and is no log"
    shown = ", ".join(map(str, keys[:_KEYS_SHOWN])) + ", ..." * (len(keys) > _KEYS_SHOWN)
    path = next(_paths(value, recognises, _LEVELS), None)
    if path is None:
        advice = "name the keys that hold the request under `fields` in ctxaudit.yaml"
    elif "[]" in path:
        advice = f"calls seem to be listed at {path}: extract them, as with jq -c '{path}'"
    else:
        advice = f"a call seems to be at {path}: extract it with jq -c '{path}', or map `fields`"
    return f". It has the keys {shown}; {advice}"


def _paths(value: Any, recognises: Recognises, levels: int) -> Iterator[str]:
    steps = [("[]", item) for item in value[:3]] if isinstance(value, list) else []
    if isinstance(value, dict):
        steps = [(f".{k}", v) for k, v in value.items() if re.fullmatch(_PLAIN, str(k))]
    for step, inner in steps if levels else ():
        if recognises(inner):
            yield step
        yield from (step + rest for rest in _paths(inner, recognises, levels - 1))
