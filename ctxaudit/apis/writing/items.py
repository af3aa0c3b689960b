"""One tool entry, system element or message, put together again from its blocks."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ctxaudit.apis.api import Json, Parse
from ctxaudit.apis.fields import as_object, listed
from ctxaudit.apis.media import BLANK_IMAGE
from ctxaudit.apis.parts import MARKER_KEYS
from ctxaudit.apis.writing.values import with_definition, with_field, with_text
from ctxaudit.apis.writing.writers import Writer
from ctxaudit.trace import Block, Kind, Part

Step = tuple[str, int | None]  # a key, and a position if it holds a list

_STEP = re.compile(r"\.([^.\[]+)(?:\[(\d+)\])?")


def steps(part: Part) -> tuple[Step, ...]:
    found = _STEP.findall(part.slot.removesuffix(".text"))
    return tuple((key, int(index) if index else None) for key, index in found)


class Item:
    """An item as it was sent, and in the shape that edits are made on."""

    def __init__(self, sent: Any, editable: Any, parse: Parse) -> None:
        self.sent, self.editable = sent, editable
        self.parts = parse(editable)
        self.paths = [steps(part) for part in self.parts]


class Anchored(NamedTuple):
    """A block to be written, and the part of an item that it is made from."""

    block: Block
    item: Item
    position: int
    edited: bool = False

    @property
    def part(self) -> Part:
        return self.item.parts[self.position]

    @property
    def path(self) -> tuple[Step, ...]:
        return self.item.paths[self.position]

    def node(self, depth: int) -> Any:
        node = self.item.editable
        for key, index in self.path[:depth]:
            node = node.get(key) if index is None else node[key][index]
        return node


def rebuilt(pieces: Sequence[Anchored], writer: Writer, parse: Parse) -> Any:
    item = _node(pieces, 0, writer)
    wanted = [piece.block.marker for piece in pieces]
    found = parse(item)
    if [part.marker for part in found] == wanted:
        return item
    # An empty text can appear or vanish beside a tool call, so count from the end.
    marks = zip(reversed(found), [*reversed(wanted), *[None] * len(found)], strict=False)
    return _marked(item, [(steps(part), part.role, mark) for part, mark in marks][::-1], 0, writer)


def _node(pieces: Sequence[Anchored], depth: int, writer: Writer) -> Any:
    """The node that these pieces lie in, `depth` steps into their item."""
    first = pieces[0]
    inside = [piece for piece in pieces if len(piece.path) > depth]
    if not inside:
        return _leaf(first, writer)
    here = first.path[:depth]
    held = {path[depth][0] for path in first.item.paths if path[:depth] == here and path[depth:]}
    fields: dict[str, list[Anchored]] = {}
    for piece in inside:
        fields.setdefault(piece.path[depth][0], []).append(piece)
    node = {k: v for k, v in first.node(depth).items() if k in fields or k not in held}
    return node | {key: _field(members, depth, writer) for key, members in fields.items()}


def _field(pieces: Sequence[Anchored], depth: int, writer: Writer) -> Any:
    def child(piece: Anchored) -> object:
        # A block that was split takes a node for each of its halves.
        is_half = piece.edited and len(piece.path) == depth + 1
        return piece.item, piece.path[depth], id(piece) if is_half else None

    runs = [list(run) for _, run in groupby(pieces, child)]
    children = [_node(run, depth + 1, writer) for run in runs]
    if len(runs) == 1 and pieces[0].path[depth][1] is None:
        return children[0]
    nodes: list[Any] = []
    for run, node in zip(runs, children, strict=True):
        nodes += [writer.text(node, run[0].block.role)] if isinstance(node, str) else listed(node)
    return nodes


def _leaf(piece: Anchored, writer: Writer) -> Any:
    block, part, node = piece.block, piece.part, piece.node(len(piece.path))
    if block.deferred != part.deferred:
        node = with_field(node, "defer_loading", block.deferred or None)
    if not piece.edited:
        return node
    if isinstance(node, str):
        return block.text
    if block.kind is Kind.MEDIA:  # the only edit that leaves it an image
        return {"type": node["type"], "image_url": BLANK_IMAGE}
    if block.kind is Kind.TOOL:
        return with_definition(node, json.loads(block.text))
    if part.slot.endswith(".response"):  # Gemini takes nothing but an object as a result
        return as_object(block.text) or {"output": block.text}
    if part.slot.endswith(".result") and isinstance(node, dict):  # an object, in Interactions
        return as_object(block.text) or block.text
    if not node:
        return [writer.text(block.text, block.role)]
    changed = with_text(node, part.text, block.text) if block.kind is part.kind else None
    is_said = block.kind in (Kind.TEXT, Kind.TOOL_RESULT, Kind.DOCUMENT)
    return changed or (writer.text(block.text, block.role) if is_said else node)


_Mark = tuple[tuple[Step, ...], str, int | None]  # a part's path, its role and its lifetime


def _marked(node: Any, marks: list[_Mark], depth: int, writer: Writer) -> Any:
    """A marker goes on the outermost content block that ends with its part."""
    path, role, lifetime = marks[-1]
    if not isinstance(node, dict):
        if not lifetime:
            return node
        return [writer.text(node or "", role) | writer.marker(lifetime)]
    marker: Json = {}
    if lifetime and (len(path) == depth or (depth and path[depth - 1][1] is not None)):
        marker, marks = writer.marker(lifetime), [*marks[:-1], (path, role, None)]
    node = {key: value for key, value in node.items() if key not in MARKER_KEYS}
    if isinstance(node.get("function"), dict):  # some clients mark a tool here
        node["function"] = with_field(node["function"], "cache_control", None)
    inside = [mark for mark in marks if len(mark[0]) > depth]
    for (key, index), run in groupby(inside, lambda mark: mark[0][depth]):
        if index is not None:
            node[key] = nodes = list(node[key])
            changed = _marked(nodes[index], list(run), depth + 1, writer)
            nodes[index] = changed[0] if isinstance(changed, list) else changed
        elif key in node:
            node[key] = _marked(node[key], list(run), depth + 1, writer)
    return node | marker
