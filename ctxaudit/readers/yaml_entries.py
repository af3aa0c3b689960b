"""The documents of a YAML file, such as a vcrpy cassette."""

from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from ctxaudit.config.yaml_size import first_excess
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
        if excess := first_excess(text, _CassetteLoader, MAX_ENTRY, MAX_DEPTH):
            yield Skip(excess.line, TOO_DEEP if excess.is_depth else TOO_LARGE)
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
