"""Bare request bodies, each read as its own record."""

from ctxaudit.readers.interface import Json, Producer
from ctxaudit.readers.producers import records

_PROMPT_KEYS = frozenset({"request", "messages", "contents", "previous_response_id"})
# `input` is too common a key to mark a request by itself.
_BESIDE_INPUT = frozenset({"model", "instructions", "tools", "max_output_tokens"})


def recognises(value: Json) -> bool:
    if not _PROMPT_KEYS.isdisjoint(value):
        return True
    if "input" in value:
        return isinstance(value["input"], list) or not _BESIDE_INPUT.isdisjoint(value)
    return "model" in value and "prompt" in value


PRODUCER = Producer("records", recognises, records.read)
