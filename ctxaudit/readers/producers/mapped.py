"""A home-made log, read through the `fields` of the configuration."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ctxaudit.apis import Unreadable, detect
from ctxaudit.readers.fields import scalar_fields
from ctxaudit.readers.interface import Gap, Json, Producer, Record
from ctxaudit.readers.producers import bodies
from ctxaudit.readers.producers.records import record_of
from ctxaudit.readers.producers.shared.usage import billed
from ctxaudit.readers.producers.text import with_system
from ctxaudit.readers.values import decoded

NAME = "mapped"

# An entry that has one of these is a call.
CONTENT = ("request", "messages", "system", "input_tokens")
_COUNTS = ("input", "output", "cache_read", "cache_write")
_ABSENT = object()


def producer(paths: Mapping[str, str], default_model: str | None) -> Producer:
    content = [paths[name] for name in CONTENT if name in paths]

    taken = tuple(f"{path}." for path in paths.values())

    def recognises(value: Json) -> bool:
        found = any(_at(value, path) is not None for path in content or paths.values())
        return found and (bool(content) or bodies.recognises(value))

    def read(value: Json) -> Record:
        fields = value | {name: _at(value, path) for name, path in paths.items()}
        if "request" not in paths and not paths.keys().isdisjoint(("messages", "system")):
            fields["request"] = None
        elif "request" not in fields and bodies.recognises(value):
            fields["request"] = value
        record = _record(fields, default_model)
        others = scalar_fields({key: record.fields[key] for key in record.fields.keys() - paths})
        record.fields = {key: text for key, text in others if not f"{key}.".startswith(taken)}
        return record

    return Producer(NAME, recognises, read)


def holds(value: Any, path: str) -> bool:
    """A null counts, at the end of the path or on the way: the path is not at fault."""
    return isinstance(value, dict) and _at(value, path, _ABSENT) is not _ABSENT


def paths_in(value: Any, levels: int = 5) -> Iterator[str]:
    """To suggest one. A key that is more than a plain name might be the log's content."""
    value = decoded(value)
    inside = {"0": value[0]} if isinstance(value, list) and value else value
    for key, inner in inside.items() if isinstance(inside, dict) and levels else ():
        if re.fullmatch(r"[\w.-]{1,40}", key):
            yield key
            yield from (f"{key}.{rest}" for rest in paths_in(inner, levels - 1))


def _at(value: Any, path: str, absent: object = None) -> Any:
    """Steps through objects, arrays and strings of JSON. A key may itself hold dots."""
    value = decoded(value)
    if isinstance(value, list):
        step, _, rest = path.partition(".")
        if not (step.removeprefix("-").isdecimal() and -len(value) <= int(step) < len(value)):
            return absent
        return _at(value[int(step)], rest, absent) if rest else value[int(step)]
    if not isinstance(value, dict):
        return None if value is None else absent
    if path in value:
        return value[path]
    splits = ((path[:at], path[at + 1 :]) for at, char in enumerate(path) if char == ".")
    return next((_at(value[key], rest, absent) for key, rest in splits if key in value), absent)


def _record(fields: Json, default_model: str | None) -> Record:
    model = fields.get("model") if isinstance(fields.get("model"), str) else None
    request, gaps = decoded(fields.get("request")), set[Gap]()
    if request is None and (fields.get("messages") or fields.get("system")):
        request, gaps = _assembled(fields, model or default_model)
    elif not isinstance(request, dict | None):
        raise Unreadable("the field mapped to `request` is not a JSON object")
    record = record_of(request, fields)
    record.model, record.gaps = model, frozenset(gaps)
    total, output, read, write = (fields.get(f"{kind}_tokens") for kind in _COUNTS)
    record.usage = billed(total, output, read=read, write=write)
    if record.response is None and (reply := fields.get("reply")):
        record.api = detect(request, None, record.url, model or default_model).name
        message = reply if isinstance(reply, dict) else {"role": "assistant", "content": reply}
        record.response = {"choices": [{"message": message}]}
    return record


def _assembled(fields: Json, model: str | None) -> tuple[Json, set[Gap]]:
    """A request from its pieces, and what the pieces cannot show."""
    gaps = {Gap.MARKERS, Gap.LIMIT, Gap.OPTIONS}
    messages = decoded(fields.get("messages")) or []
    if not _is_conversation(messages):
        text = fields["messages"]
        if not isinstance(text, str):
            raise Unreadable("the field mapped to `messages` is neither messages nor text")
        messages = [{"role": "user", "content": text}]
    request = {"contents" if messages and "parts" in messages[0] else "messages": messages}
    if tools := decoded(fields.get("tools")):
        request["tools"] = tools
    elif "tools" not in fields:
        gaps.add(Gap.TOOLS)
    if not messages:
        gaps.add(Gap.CONTENT)
    if system := fields.get("system"):
        return with_system(request, system, model), gaps
    if "system" not in fields and messages[0].get("role") not in ("system", "developer"):
        gaps.add(Gap.SYSTEM)
    return request, gaps


def _is_conversation(messages: Any) -> bool:
    return isinstance(messages, list) and all(
        isinstance(message, dict) and "role" in message for message in messages[:1]
    )
