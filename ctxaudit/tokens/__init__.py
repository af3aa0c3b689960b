"""Text to token counts, each API's framing, and images."""

from ctxaudit.catalog import Model
from ctxaudit.tokens.counter import Counter


def counter_for(model: Model, api: str, tokenizer: str = "estimate") -> Counter:
    """The counter for a model on an API, given the `tokenizer` setting after `resolve`."""
    raise NotImplementedError


def resolve(tokenizer: str, input_bytes: int | None) -> str:
    """Checks the `tokenizer` setting, and turns `auto` into the method that it stands for."""
    raise NotImplementedError


__all__ = ["Counter", "counter_for", "resolve"]
