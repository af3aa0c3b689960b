"""The documents of a YAML file, such as a vcrpy cassette."""

from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from ctxaudit.readers.entry import MAX_DEPTH, MAX_ENTRY, TOO_DEEP, TOO_LARGE, LogEntry, LongEntry
from ctxaudit.readers.interface import Skip


class _CassetteLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Takes a node with an unknown tag, such as `!!python/tuple`, for the plain data in it."""

    def plain(self, tag: str, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node)
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node)
        return self.construct_yaml_binary(node) if tag == "!binary" else node.value


_CassetteLoader.add_multi_constructor("", _CassetteLoader.plain)
_CassetteLoader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_yaml_str)


def yaml_entries(chunks: Iterable[str]) -> Iterator[LogEntry | Skip]:
    pieces, size = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        if (size := size + len(chunk)) > MAX_ENTRY:
            yield Skip(1, TOO_LARGE)
            return
    text = "".join(pieces)
    try:
        if refusal := _past_limits(text):
            yield refusal
            return
        loader = _CassetteLoader(text)
        while loader.check_node():
            node = loader.get_node()
            value = loader.construct_document(node)
            yield LongEntry(node.start_mark.line + 1, value, _openings(node))
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        yield Skip(mark.line + 1 if mark else 1, "not valid YAML")


def _openings(node: yaml.Node) -> Iterator[int]:
    """The line of each mapping."""
    if isinstance(node, yaml.MappingNode):
        yield node.start_mark.line + 1
        for _, inner in node.value:
            yield from _openings(inner)
    elif isinstance(node, yaml.SequenceNode):
        for inner in node.value:
            yield from _openings(inner)


def _past_limits(text: str) -> Skip | None:
    """Sizes the text with its aliases written out, before anything is built from it."""
    size = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _CassetteLoader):
        size += 1
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value)
            size += len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor, MAX_ENTRY)  # one that is still open holds itself
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = size - before
        if size > MAX_ENTRY or len(opened) > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            return Skip(line, TOO_LARGE if size > MAX_ENTRY else TOO_DEEP)
    return None
