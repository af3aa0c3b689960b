"""What surrounds the chunks: a wrapping tag, or a template's lead-in and its question."""

import re
from collections.abc import Sequence
from itertools import islice

from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import is_clear, trimmed
from ctxaudit.trace import Chunk, Evidence, Layout, Span

_NOUN = (
    r"(?:(?:retrieved|relevant|reference|search|source|supporting)[ _-])?"
    r"(?:context|documents|docs|sources|passages|chunks|excerpts|snippets|knowledge(?:[ _-]base)?)"
    r"|search[ _-]results|retrieved[ _-]\w+|reference material"
)
_WRAPPER = lazy(rf"<({_NOUN})>(?=\s*\n|\w)", re.I)
_LEAD_IN = lazy(
    rf"\n(?:(?:#+ |\*\*)?(?:{_NOUN})(?::\**|\**:?(?=\n))"
    r"|(?:Use the )?context information (?:from multiple sources )?(?:is )?below[^\n]{0,60}\n-+"
    # A letter of one case is found without trying every place in the line.
    r"|(?:[^\n]{0,200}(?-i:f)|[^\n]{0,200}(?-i:F))ollowing pieces of (?:retrieved )?context[^\n]*"
    r"(?:\n(?!context:)[^\n]+){0,2}?\n(?:-+|(?=\n)))",
    re.I,
)
_QUESTION_LABEL = (
    r"(?:(?:#+ |\*\*)?(?:(?:user(?:'s)? |customer |current )?(?:question|query)|user)"
    r"(?::\**|\**(?=\n))|<(?:user_)?(?:question|query)>| +question:)"
)
QUESTION = lazy(rf"(?:\A|\n){_QUESTION_LABEL}", re.I)
_QUESTION_LINE = lazy(rf"\n{_QUESTION_LABEL}", re.I)  # its plain start makes searching fast
MENTION = lazy(r"source|context|document|passage|search result|excerpt|\bcit[ea]", re.I)
QUESTION_MARKS = "?", "\uff1f"
# A passage from a list of questions and answers has such labels too.
_ANSWER_FOLLOWS = lazy(r"[^\n]*\n(?:\*\*)?(?:Answer|A):\** *\w.{8}")
_AFTERWARDS = lazy(
    r"\n(?:</(?:" + _NOUN + r")>|-{10,}\nGiven the |The above is the |(?:helpful )?answer: *\Z"
    r"|\n(?:#+ )?(?:instructions:|(?:now,? |please )?(?:answer|cite|respond)\b|remember[:,]"
    r"|(?: *instruction: )?(?:based on|using|use|given) (?:only )?(?:the|these) [^\n]{0,30}"
    r"(?:above|context|sources|documents|passages|excerpts)))",
    re.I,
)
_PRESENTS = lazy(
    r"(?:\b(?:context|documents|passages|excerpts|search results)\b[^\n]{0,60}(?::|\n[-=]{3,})"
    rf"|<(?:{_NOUN})>)\s*\Z",
    re.I,
)
_STAND_IN = (
    r"\s*(?:(?:\[\]|none|null|undefined)|(?P<placeholder>\$?\{\{? ?\w+ ?\}\}?)"
    r"|(?P<object>(?:\[object \w+\],?\s*)+|\[?(?:<[\w. ]+ at 0x\w+>,? ?)+\]?))?\s*"
)
_EMPTY_FRAME = lazy(
    rf"\n *(?:<(?P<tag>{_NOUN})>|(?:#+ |\*\*)?(?:{_NOUN}):\**|context information is below\.\n-+)"
    rf"{_STAND_IN}(?(tag)</(?P=tag)>(?= *(?:\n|\Z))"
    rf"|(?=\n-{{10,}}\nGiven |\n{_QUESTION_LABEL} *\n?\w))",
    re.I,
)
_OPENING_RULE = lazy(r"(?:\A|\n)([-=*_]{3,})\s*\Z")
_OPENING_TAG = lazy(r"<([\w-]+)[^<>]*>\s*\Z")
_LONGEST_GAP = 200
_LONGEST_HEADER = 40
_MOST_WRAPPERS = 8
_LONG_RULE = 10  # a shorter one may part two chunks, or be a document's own


def framed(text: str) -> tuple[Span, bool] | None:
    """The text that a template presents as its context, and whether a tag or rule closes it."""
    for tag in islice(_WRAPPER.finditer(text), _MOST_WRAPPERS) if "<" in text else ():
        if (end := text.find(f"</{tag[1]}>", tag.end())) > 0:
            return trimmed(text, tag.end(), end), True
    if "\n" not in text or not (leads := list(_LEAD_IN.finditer(f"\n{text}"))):
        return None
    start = leads[0].end() - 1
    if len(leads) > 1 and leads[1].start() - start < _LONGEST_GAP:
        start = leads[1].end() - 1
    end = context_end(text, start)
    rules = [rule for rule in closing_rules(text, start) if rule.start <= end]
    # Several such rules part the chunks, and say nothing of where the last one ends.
    if len(rules) == 1 and rules[0].end - rules[0].start > _LONG_RULE:
        return trimmed(text, start, rules[0].start), True
    return trimmed(text, start, end), False


def empty_frame(text: str) -> tuple[Span, str] | None:
    """Where a template presents a context that is not there, and what stands in its place."""
    found = _EMPTY_FRAME.search(f"\n{text}")
    # Instructions may show an empty tag, and the context follow in another.
    if not found or (found["tag"] and f"</{found['tag']}>" in text[found.end() :]):
        return None
    holds = "an object's name" if found["object"] else "nothing"
    return Span(found.start(), found.end() - 1), "a placeholder" if found["placeholder"] else holds


def is_presented(text: str, start: int) -> bool:
    """Whether a lead-in or a tag calls what begins there the context."""
    return bool(_PRESENTS.search(text, max(0, start - _LONGEST_GAP), start))


def closing_rules(text: str, start: int) -> list[Span]:
    """The later lines that equal the rule just before `start`, each with the break before it."""
    if not (opening := _OPENING_RULE.search(text[max(0, start - _LONGEST_GAP) : start])):
        return []
    line, rules = f"\n{opening[1]}", []
    while (at := text.find(line, start)) >= 0:
        start = at + len(line)
        # A document's heading is underlined to its own length.
        is_underline = at - text.rfind("\n", 0, at) == len(line) and text[at - 1] != "."
        if text[start : start + 1] in ("\n", "") and not is_underline:
            rules.append(Span(at, start))
    return rules


def context_end(text: str, start: int) -> int:
    """Where the template takes over again, after retrieved text that has no closing mark."""
    cue = _AFTERWARDS.search(text, start)
    end = cue.start() if cue else len(text)
    labels = _QUESTION_LINE.finditer(text, start, end)
    question = next((q for q in labels if not _ANSWER_FOLLOWS.match(text, q.end())), None)
    if question or cue:
        return question.start() if question else end
    said = text.rstrip()
    last = said.rfind("\n\n", start)
    last = last if last > start else said.rfind("\n", start + _LONGEST_HEADER)
    return last if last > start and said.endswith(QUESTION_MARKS) else end


def layout_of(
    text: str, chunks: Sequence[Chunk], memory: Sequence[Span], style: str, evidence: Evidence
) -> Layout:
    retrieved = extents(text, chunks) if chunks else ()
    memory = tuple(span for span in memory if is_clear(span, retrieved))
    return Layout(tuple(chunks), retrieved, memory, style if chunks else "", evidence)


def extents(text: str, chunks: Sequence[Chunk]) -> tuple[Span, ...]:
    """Each unbroken run of chunks, with its separators and the tag that wraps it."""
    runs = [chunks[0].whole]
    for chunk in chunks[1:]:
        if chunk.whole.start - runs[-1].end <= _LONGEST_GAP:
            runs[-1] = Span(runs[-1].start, chunk.whole.end)
        else:
            runs.append(chunk.whole)
    return tuple(_wrapped(text, run) for run in runs)


def _wrapped(text: str, run: Span) -> Span:
    tag = _OPENING_TAG.search(text, max(0, run.start - _LONGEST_GAP), run.start)
    after = trimmed(text, run.end, len(text)).start
    if tag and text.startswith(closing := f"</{tag[1]}>", after):
        return Span(tag.start(), after + len(closing))
    return run
