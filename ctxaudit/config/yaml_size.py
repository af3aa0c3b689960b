"""A few hundred bytes of nested aliases can stand for more than any memory holds."""

from typing import Any, NamedTuple

import yaml


class Excess(NamedTuple):
    line: int
    is_depth: bool


def first_excess(text: str | bytes, loader: Any, max_size: int, max_depth: int) -> Excess | None:
    """Sizes the text with its aliases written out, before anything is built from it."""
    size = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, loader):
        size += 1
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value)
            size += len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor, 0)  # the loader names one that is not defined
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            anchored[event.anchor] = max_size  # while it is open, an alias of it holds itself
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = size - before
        if size > max_size or len(opened) > max_depth:
            return Excess(event.start_mark.line + 1 if event.start_mark else 1, size <= max_size)
    return None
