"""What the rest of the product asks of a tokenizer."""

from typing import Any, Protocol

from ctxaudit.trace import Call, Count, Part


class Counter(Protocol):
    """Counts for one model family on one API. Equal settings give the same object."""

    def text(self, text: str) -> int:
        """Tokens of bare text."""

    def part(self, part: Part) -> int:
        """Tokens that a part adds to the prompt, its share of the framing included."""

    def call(self, call: Call, body: dict[str, Any] | None = None) -> Count:
        """The method, and the tokens outside the call's blocks. Takes constant time.

        With the body, a counter that can size a whole request puts its correction in `tail`.
        """
