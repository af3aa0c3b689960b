"""Mustache and Handlebars, with the helpers of Dotprompt."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import (
    Concatenation,
    Conditional,
    Constant,
    Native,
    Node,
    Variable,
)
from ctxaudit.review.tracing import templating
from ctxaudit.review.tracing.scopes import Namespace
from ctxaudit.review.tracing.templating import TemplateText
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    BadTemplate,
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Value,
    truth,
)
from ctxaudit.trace.rendering import FileLine

ROLE_MARK = "<<<role:{}>>>"
_TAG = re.compile(
    r"\{\{~?!--.{0,2000}?--~?\}\}"
    r"|\{\{~?\{?\s{0,9}(?P<sigil>[#^/>!&]?)(?P<inside>[^{}]{0,2000})\}\}\}?",
    re.DOTALL,
)
_WORD = re.compile(r"\"[^\"]*\"|'[^']*'|[^\s()~]+")


class _Tag(NamedTuple):
    sigil: str
    words: list[str]
    at: FileLine


def render(tracer: Tracer, words: TracedText, variables: TracedMap) -> TracedText:
    return _render(tracer, words, Namespace(names=dict(variables.values)))


def _render(tracer: Tracer, words: TracedText, scope: Namespace) -> TracedText:
    tracer.spend(words.size // 200)
    body, _ = _body(_tokens(TemplateText(words)), None)
    rendered: TracedText = tracer.evaluate(body, scope)
    return rendered


def _tokens(source: TemplateText) -> Iterator[TracedText | _Tag]:
    text, done, line = source.text, 0, 1
    for tag in _TAG.finditer(text):
        yield source.words(text[done : tag.start()], line)
        line += text.count("\n", done, tag.start())
        if tag["sigil"] not in (None, "!"):
            yield _Tag(tag["sigil"], _WORD.findall(tag["inside"]), source.at(line))
        line, done = line + tag[0].count("\n"), tag.end()
    yield source.words(text[done:], line)


def _body(tokens: Iterator[TracedText | _Tag], opening: _Tag | None) -> tuple[Node, Node]:
    """Up to the end of a block: what it holds, and what its `else` does."""
    parts: list[Node] = []
    for token in tokens:
        if isinstance(token, TracedText):
            parts.append(Constant(token))
        elif opening and token.sigil == "/":
            return Concatenation(parts), Concatenation([])
        elif opening and token.words[:1] == ["else"]:
            chained = token._replace(sigil="#", words=token.words[1:])
            rest = _block(chained, tokens) if chained.words else _body(tokens, opening)[0]
            return Concatenation(parts), rest
        elif token.words:
            parts.append(_block(token, tokens) if token.sigil in ("#", "^") else _inline(token))
    if opening:
        raise BadTemplate(opening.at, "a block that opens here is never closed")
    return Concatenation(parts), Concatenation([])


def _block(tag: _Tag, tokens: Iterator[TracedText | _Tag]) -> Node:
    helper, *given = tag.words
    body, otherwise = _body(tokens, tag)
    subject = _path(given[0] if given else helper, tag.at)
    if tag.sigil == "^" or helper == "unless":
        return Conditional(subject, otherwise, body)
    if helper == "if":
        return Conditional(subject, body, otherwise)
    if given and helper not in ("each", "with"):
        return Conditional(nodes.Opaque(), body, otherwise)
    alias = given[2].strip("|") if given[1:2] == ["as"] and given[2:] else "this"
    return Native(partial(_section, subject, alias, body, otherwise, helper == "each"))


def _section(
    subject: Node,
    alias: str,
    body: Node,
    empty: Node,
    loops: bool,
    tracer: Tracer,
    scope: Namespace,
) -> Value:
    value = tracer.evaluate(subject, scope)
    if truth(value) is False:
        return tracer.evaluate(empty, scope)

    def within(tracer: Tracer, inside: Namespace) -> Value:
        item = inside.names["this"] = inside.names[alias]
        inside.names |= item.values if isinstance(item, TracedMap) else {}
        return tracer.evaluate(body, inside)

    is_list = isinstance(value, TracedList) or (loops and isinstance(value, Unknown))
    source = subject if is_list else Constant(TracedList((value,)))
    each = nodes.Comprehension(Native(within), Variable(alias), source)
    return templating.repeat(each, empty, tracer, scope)


def _inline(tag: _Tag) -> Node:
    first, *given = tag.words
    if tag.sigil == ">":
        folder, name = posixpath.split(first.strip("\"'"))
        suffix = posixpath.splitext(tag.at.file)[1]
        spellings = (
            posixpath.join(folder, each) for each in (f"_{name}{suffix}", name + suffix, name)
        )
        names = TracedList(tuple(TracedText.of(each, tag.at) for each in spellings))
        return Native(
            lambda tracer, scope: templating.include(
                tracer, names, tag.at, Namespace(scope), _render
            )
        )
    if first == "role" and given:
        return Constant(TracedText.of(ROLE_MARK.format(given[0].strip("\"'")), tag.at))
    if first in ("history", "media", "section") and tag.at.file.endswith(".prompt"):
        return Concatenation([])
    shown = next((word for word in given if word[0] not in "\"'" and "=" not in word), first)
    return nodes.Interpolation(_path(shown, tag.at), tag.at, " ".join(given))


def _path(word: str, at: FileLine) -> Node:
    if word.startswith("@") and word[1:] in ("index", "first", "last"):
        return nodes.Member(Variable("loop"), word[1:].replace("index", "index0"))
    first, *steps = re.findall(r"[\w$-]+", word.removeprefix("@root")) or ["this"]
    node: Node = Variable(first)
    for step in steps:
        node = nodes.Member(node, step)
    return node
