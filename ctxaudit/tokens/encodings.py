"""The published vocabularies that toktok ships, so that counting works offline."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

TextCounter = Callable[[str], int]

ENCODINGS = ("o200k_base", "cl100k_base")
SLICE_LENGTH = 2**20


@cache
def vocabulary(encoding: str) -> Any:
    import toktok

    # The public `batch_count` gives no ids, and spends 40 microseconds a call on its threads.
    return toktok._encoding(encoding)


def well_formed(text: str) -> str:
    """The text with each lone surrogate replaced, as a server reads it."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def slices(text: str) -> Iterable[str]:
    """A text in pieces whose ids are cheap to hold. A cut adds about one token in 250,000."""
    return (well_formed(text[at : at + SLICE_LENGTH]) for at in range(0, len(text), SLICE_LENGTH))


def tolerant(count: TextCounter) -> TextCounter:
    """toktok refuses lone surrogates. They are too rare to look for in every text."""

    def counted(text: str) -> int:
        try:
            return count(text) if text else 0
        except UnicodeEncodeError:
            return count(well_formed(text))

    return counted


@cache
def encoder(encoding: str) -> TextCounter:
    """Loads the vocabulary on first use. Text such as `<|endoftext|>` counts as plain text."""
    return tolerant(lambda text: vocabulary(encoding).count(text))
