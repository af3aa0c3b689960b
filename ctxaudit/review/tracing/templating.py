"""What Jinja and Handlebars have in common: lines, loops and includes."""

import posixpath
from collections.abc import Callable

from ctxaudit.review.slots import Fragment, Verbatim
from ctxaudit.review.syntax import nodes
from ctxaudit.review.tracing import files, strings, targets
from ctxaudit.review.tracing.scopes import Namespace
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    ANY_KEY,
    BadTemplate,
    TooMuch,
    TracedList,
    TracedMap,
    TracedText,
    Value,
    known,
    truth,
)
from ctxaudit.trace.rendering import FileLine

MAX_INCLUDES = 20  # one inside another
_DEPTH = "depth of includes"


class TemplateText:
    """A template's source. In code it may be made of several strings, and hold slots already."""

    def __init__(self, words: TracedText) -> None:
        self.text = "".join(f.text if isinstance(f, Verbatim) else ANY_KEY for f in words.fragments)
        self._lines: list[FileLine] = []
        self._slots = words.slots[::-1]
        opens_line = True
        for fragment in words.fragments:
            text = fragment.text if isinstance(fragment, Verbatim) else ANY_KEY
            self._lines += [fragment.at] * (opens_line + text.count("\n", 0, -1))
            opens_line = text.endswith("\n")

    def at(self, line: int) -> FileLine:
        return self._lines[min(line, len(self._lines)) - 1] if self._lines else FileLine("", 1)

    def words(self, text: str, line: int) -> TracedText:
        """A stretch of it that begins on that line."""
        fragments: list[Fragment] = []
        for each in TracedText.of(text, FileLine("", line)).fragments:
            for index, part in enumerate((each.text or "").split(ANY_KEY)):
                fragments += [self._slots.pop()] if index and self._slots else []
                fragments.append(Verbatim(part, self.at(each.at.line)))
        return TracedText(fragments)


def repeat(each: nodes.Comprehension, empty: nodes.Node, tracer: Tracer, scope: Namespace) -> Value:
    source = tracer.evaluate(each.source, scope)
    if isinstance(source, TracedList) and len(source.values) > tracer.max_turns:
        raise TooMuch
    items, parts = tracer.turns(source, nodes.name_of(each.source)), []
    for index, item in enumerate(items):
        state = {"index": index + 1, "index0": index, "length": len(items)}
        state |= {"first": index == 0, "last": index + 1 == len(items)}
        inside = Namespace(scope, {"loop": TracedMap(state)})
        targets.assign(tracer, each.target, item, inside)
        if not each.test or truth(tracer.evaluate(each.test, inside)) is not False:
            parts.append(tracer.evaluate(each.item, inside))
    return strings.joined(tracer, parts) if parts else tracer.evaluate(empty, scope)


def include(
    tracer: Tracer,
    name: Value,
    at: FileLine,
    scope: Namespace,
    render: Callable[[Tracer, TracedText, Namespace], TracedText],
    optional: bool = False,
) -> TracedText:
    """Given a list of names, the first that is found."""
    names = [known(each) for each in (name.values if isinstance(name, TracedList) else [name])]
    if None in names:  # it is chosen at run time
        return strings.as_words(tracer, tracer.unknown("an included template"), at)
    found = (tracer.repository.find(posixpath.normpath(each or "."), at.file) for each in names)
    file = next(filter(None, found), None)
    words = files.whole(tracer, file) if file else None
    if words is None:
        if not optional:
            reason = f"{names[0] if names else ''!r} is not among the files, and is left out"
            tracer.repository.skip(at.file, at.line, reason)
        return TracedText()
    holder = scope.holder(_DEPTH)
    scope.names[_DEPTH] = depth = 1 + (holder.names[_DEPTH] if holder else 0)
    if depth > MAX_INCLUDES:
        raise BadTemplate(at, "it includes itself without end")
    return render(tracer, words, scope)
