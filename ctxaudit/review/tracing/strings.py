"""What code does to strings, with every fragment keeping its line."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ctxaudit.review.slots import Filler, Fragment, PromptSlot, Provenance, Verbatim
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Use,
    Value,
    known,
    plain,
)
from ctxaudit.trace.rendering import FileLine

_CASES: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("upper", "toUpperCase"), str.upper),
    **dict.fromkeys(("lower", "toLowerCase"), str.lower),
    "title": str.title,
    "capitalize": str.capitalize,
}
_UNCHANGED = "toString", "decode", "encode", "read", "expandtabs", "normalize", "removeprefix"
_INDENT = re.compile(r"[ \t]*(?=\S)")


def as_words(tracer: Tracer, value: Value, at: FileLine) -> TracedText:
    """A value as it reads when that line puts it into a text."""
    match value:
        case TracedText():
            samples = [slot for slot in value.slots if slot.text is not None]
            is_sample = len(value.fragments) == len(samples) == 1  # it has no line of its own
            return TracedText([samples[0]._replace(at=at)]) if is_sample else value
        case Unknown():
            return TracedText([PromptSlot(value.name, at, value.provenance)])
        case TracedList() | TracedMap():
            return dumped(tracer, value, at)
        case None | int() | float():
            return TracedText([Verbatim("" if value is None else str(value), at)])
    return TracedText([PromptSlot("value", at, Provenance())])


def dumped(tracer: Tracer, value: Value, at: FileLine, indent: int | None = None) -> TracedText:
    """As JSON. It changes if anything in it does."""
    text = json.dumps(plain(value), ensure_ascii=False, indent=indent and min(indent, 8))
    tracer.spend(len(text) // 100)
    slots = list(_slots_in(value, at, 3))
    telling = max(slots, key=lambda slot: slot.provenance.filler.changes, default=None)
    if telling is None and (not isinstance(value, TracedMap) or not value.kind):
        return TracedText([Verbatim(text, at)])
    slot = telling or PromptSlot("value", at, Provenance())
    is_sample = bool(slots) and all(each.text is not None for each in slots)
    return TracedText([slot._replace(at=at, text=text if is_sample else None)])


def _slots_in(value: Value, at: FileLine, depth: int) -> Iterator[PromptSlot]:
    if isinstance(value, TracedText):
        yield from value.slots
    elif isinstance(value, Unknown):
        yield PromptSlot(value.name, at, value.provenance)
    elif isinstance(value, TracedList | TracedMap) and depth:
        inside = value.values if isinstance(value, TracedList) else list(value.values.values())
        for each in inside[:20]:
            yield from _slots_in(each, at, depth - 1)


def joined(tracer: Tracer, parts: Iterable[Value]) -> TracedText:
    fragments: list[Fragment] = []
    for part in parts:
        if isinstance(part, TracedText):
            tracer.spend(len(part.fragments) // 100)
            fragments += part.fragments
    return TracedText(fragments)


def join(tracer: Tracer, separator: Value, items: Value, at: FileLine) -> TracedText:
    if not isinstance(items, TracedList):
        return as_words(tracer, items, at)
    tracer.spend(len(items.values) // 10)
    texts = (as_words(tracer, item, getattr(item, "at", None) or at) for item in items.values)
    parts = [part for text in texts for part in (separator, text)]
    return joined(tracer, parts[1:])


def substituted(
    tracer: Tracer,
    words: TracedText,
    pattern: re.Pattern[str],
    fill: Callable[[re.Match[str], FileLine], Value],
) -> TracedText:
    """With what `fill` gives for each match in its fixed text."""
    tracer.spend(words.size // 1000)
    fragments: list[Fragment] = []
    for fragment in words.fragments:
        done = 0
        if isinstance(fragment, Verbatim):
            for match in pattern.finditer(fragment.text):
                filled = as_words(tracer, fill(match, fragment.at), fragment.at).fragments
                tracer.spend(1 + len(filled) // 100)
                fragments += Verbatim(fragment.text[done : match.start()], fragment.at), *filled
                done = match.end()
        fragments.append(Verbatim((fragment.text or "")[done:], fragment.at) if done else fragment)
    return TracedText(fragments)


def stripped(words: TracedText, start: bool = True, end: bool = True) -> TracedText:
    fragments = list(words.fragments)
    for index, strip in [(0, str.lstrip)] * start + [(-1, str.rstrip)] * end:
        while fragments and isinstance(edge := fragments[index], Verbatim):
            if text := strip(edge.text):
                fragments[index] = edge._replace(text=text)
                break
            del fragments[index]
    return TracedText(fragments)


def dedented(words: TracedText) -> TracedText:
    margin = os.path.commonprefix(  # noqa: RUF071
        [found[0] for line in words.outline.split("\n")[1:] if (found := _INDENT.match(line))]
    )
    fragments, opens_line = [], True
    for each in words.fragments:
        is_indented = opens_line and isinstance(each, Verbatim)
        fragments.append(
            each._replace(text=(each.text or "").removeprefix(margin)) if is_indented else each
        )
        opens_line = (each.text or "").endswith("\n")
    return TracedText(fragments)


def method(tracer: Tracer, words: TracedText, use: Use) -> Value:
    name, arguments = use.name, use.arguments
    if name in ("strip", "trim", "lstrip", "trimStart", "rstrip", "trimEnd"):
        return stripped(
            words, name not in ("rstrip", "trimEnd"), name not in ("lstrip", "trimStart")
        )
    if name == "join" and arguments:
        return join(tracer, words, arguments[0], use.at)
    if name == "concat":
        return joined(tracer, [words, *(as_words(tracer, each, use.at) for each in arguments)])
    if name in ("replace", "replaceAll") and arguments[1:] and (old := known(arguments[0])):
        return substituted(tracer, words, re.compile(re.escape(old)), lambda *_: arguments[1])
    if name in _CASES:
        change = _CASES[name]
        return TracedText(f._replace(text=change(f.text)) if f.text else f for f in words.fragments)
    if name in _UNCHANGED:
        return words
    if name == "repeat" and arguments and isinstance(arguments[0], int):
        tracer.spend(arguments[0] // 20)
        return joined(tracer, [words] * arguments[0])
    if name in ("slice", "substring"):
        return sliced(tracer, words, *[*arguments, None, None][:2])
    return _of_known_text(words.known, name, arguments) or tracer.unknown(f"{use.subject}.{name}()")


def _of_known_text(text: str | None, name: str, arguments: Sequence[Value]) -> Value:
    part = known(arguments[0]) if arguments else None
    if text is None or part is None:
        return None
    return {"startswith": text.startswith(part), "endswith": text.endswith(part)}.get(name.lower())


def sliced(tracer: Tracer, words: TracedText, start: Value, end: Value) -> Value:
    """Only the start of a text is followed, as in `text[:2000]`."""
    if start not in (None, 0) or not isinstance(end, int) or end < 0:
        return next((Unknown(s.name, s.provenance) for s in words.slots), Unknown("value"))
    kept: list[Fragment] = []
    for each in words.fragments:
        if isinstance(each, PromptSlot) and each.provenance.filler is Filler.CLOCK and end <= 10:
            each = each._replace(provenance=Provenance(Filler.DATE, by_name=False))
        kept += [each._replace(text=each.text[:end]) if each.text else each] * (end > 0)
        end -= len(each.text or "")
    return TracedText(kept)
