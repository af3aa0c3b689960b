"""Finds retrieved chunks and memory inside a block's text."""

from collections.abc import Sequence

from ctxaudit.trace import Layout, Part, Passage


def find_layout(part: Part, passages: Sequence[Passage] = ()) -> Layout | None:
    """`passages` are what the log says was retrieved for the call that first sends the part."""
    return None
