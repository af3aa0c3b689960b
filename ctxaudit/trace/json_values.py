"""JSON text to values. msgspec is twice as fast, and leaves NaN and lone surrogates to `json`."""

import json
from typing import Any

import msgspec

_decode = msgspec.json.Decoder().decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def loads(text: str | bytes) -> Any:
    """Raises `ValueError` or `RecursionError`."""
    try:
        return _decode(text)
    except (msgspec.DecodeError, ValueError):
        return json.loads(text if isinstance(text, str) else text.decode(errors="replace"))


def canonical(text: str) -> str:
    """The same for JSON texts that differ only in spacing, escapes and the order of keys."""
    try:
        try:
            return _encode_sorted(_decode(text)).decode()
        except (msgspec.DecodeError, ValueError):
            return json.dumps(json.loads(text), sort_keys=True)
    except (ValueError, RecursionError):
        return text
