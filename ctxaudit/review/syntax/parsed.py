"""What the languages that ast-grep parses have in common."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from ast_grep_py import SgNode, SgRoot

from ctxaudit.review.slots import Verbatim
from ctxaudit.review.syntax.nodes import NOTHING, Constant, Node, Opaque
from ctxaudit.review.values import TracedText
from ctxaudit.trace.rendering import FileLine

_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""} | {each: each for each in "\\'\"`$"}


class ParsedFile:
    """A subclass has a method for each kind of node that it understands, named `_KIND`."""

    TRANSPARENT: ClassVar[set[str]]  # kinds that mean what their first child does
    CONSTANTS: ClassVar[dict[str, object]]

    def __init__(self, file: str, text: str, grammar: str) -> None:
        self.file = file
        self.root = SgRoot(text, grammar).root()

    def at(self, node: SgNode) -> FileLine:
        return FileLine(self.file, node.range().start.line + 1)

    def last_line(self, node: SgNode) -> int:
        return node.range().end.line + 1

    @cached_property
    def statements(self) -> list[Node]:
        return self.block(self.root)

    def lower(self, node: SgNode | None) -> Node:
        if node is None:
            return NOTHING
        kind = node.kind()
        if method := getattr(self, f"_{kind}", None):
            return method(node)
        if kind in self.TRANSPARENT:
            return self.lower(next(iter(parts(node)), None))
        return Constant(self.CONSTANTS[kind]) if kind in self.CONSTANTS else Opaque()

    def field(self, node: SgNode, name: str) -> Node:
        return self.lower(node.field(name))

    def each(self, node: SgNode | None) -> list[Node]:
        return [self.lower(child) for child in parts(node)]

    def block(self, node: SgNode | None) -> list[Node]:
        """Statements. A method gives several of them as a list."""
        return list(_flattened([self.lower(node)]))

    def number(self, node: SgNode) -> Node:
        try:
            value = float(node.text().replace("_", ""))
        except ValueError:
            return Opaque()
        return Constant(int(value) if value.is_integer() else value)

    def literal(self, text: str, at: FileLine, is_raw: bool = False) -> Constant:
        words = TracedText.of(text, at)
        if is_raw or "\\" not in text:
            return Constant(words)
        lines = (Verbatim(_ESCAPE.sub(_unescaped, f.text or ""), f.at) for f in words.fragments)
        return Constant(TracedText(lines))


def parts(node: SgNode | None) -> list[SgNode]:
    return [child for child in node.named_children() if child.kind() != "comment"] if node else []


def text_in(node: SgNode, field: str) -> str:
    child = node.field(field)
    return child.text() if child else ""


def _flattened(statements: list[Node]) -> Iterator[Node]:
    for statement in statements:
        yield from _flattened(statement) if isinstance(statement, list) else [statement]


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return _ESCAPED.get(escape[3], escape[0])
