"""Which counter serves a model."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ctxaudit.catalog import Model
from ctxaudit.tokens import encodings
from ctxaudit.tokens.counter import Counter
from ctxaudit.trace import Call, Count, Part

_ENCODINGS = ("o200k_base", "cl100k_base")


class _Plain:
    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding

    def text(self, text: str) -> int:
        return encodings.encoder(self._encoding or "o200k_base")(text)

    def part(self, part: Part) -> int:
        return 0 if part.deferred else self.text(part.text) + 4 * part.opens

    def call(self, call: Call, body: dict[str, Any] | None = None) -> Count:
        return Count(self._encoding or "estimate", bool(self._encoding), 0, 3)


_plain = cache(_Plain)


def counter_for(model: Model, api: str, tokenizer: str = "estimate") -> Counter:
    """The counter for a model on an API, given the `tokenizer` setting after `resolve`."""
    return _plain(model.tokenizer if model.tokenizer in _ENCODINGS else None)


def resolve(tokenizer: str, input_bytes: int | None) -> str:
    """Checks the `tokenizer` setting, and turns `auto` into the method that it stands for."""
    return "estimate" if tokenizer == "auto" else tokenizer


def advice(model: Model, tokenizer: str) -> str | None:
    """A sentence on how to get a better count for a model, if there is a way."""
    return None


def rivals() -> dict[str, Callable[[str], int]]:
    """Counters of bare text, by the name of their tokenizer."""
    return {name: encodings.encoder(name) for name in _ENCODINGS}
