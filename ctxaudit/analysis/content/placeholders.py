"""What looks like a slot that was not filled, and what the text around it says of it."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import chain, islice
from typing import NamedTuple

from ctxaudit.trace import Span

MOST = 40  # of one syntax in one text: more are code or data
LEAD = 16  # characters, by which a slot is known in another call
LINE = 160  # characters of its line, on each side
SECTION = 800  # characters in which a format or an example may have been announced


class Leftover(StrEnum):
    SLOT = "slot"  # a template's syntax
    MAYBE_SLOT = "maybe slot"  # a syntax that prose has other uses for
    OBJECT = "object"  # what a program prints for a value that is no text
    NOTHING = "nothing"  # its word for a missing value


_NAME = r"[^\W\d][\w.\[\]'-]{1,40}"
_NO_WORD = r"(?![A-Za-z0-9_-])"
# Each begins with plain characters, whose absence rules it out at little cost.
_SYNTAXES = [
    (start, leftover, re.compile(re.escape(start) + rest))
    for start, leftover, rest in (
        ("{", Leftover.SLOT, rf"\{{\{{?[ #$.>-]*{_NAME}(?: ?\|[^{{}}\n]{{1,40}})?[ #-]*\}}\}}\}}?"),
        ("{", Leftover.SLOT, rf"(?<!\{{\{{)(?:{_NAME}(?:\(\)|![rs]|:[.,\d]+[df%])?\}})"),
        ("{%", Leftover.SLOT, r"-? *(?:if|for|include) [^%\n]{1,80}%\}"),
        ("%(", Leftover.SLOT, rf"{_NAME}\)[sdr]"),
        ("<%", Leftover.SLOT, rf"[=-] *@?{_NAME} *%>"),
        ("$", Leftover.MAYBE_SLOT, r"[A-Za-z_]\w{2,40}\b(?!\$)"),
        ("%", Leftover.MAYBE_SLOT, rf"(?<![\w%]%)(?:[sdv]{_NO_WORD}|[A-Z_]{{3,40}}%)"),
        ("{", Leftover.MAYBE_SLOT, r"\d\}"),
        ("[[", Leftover.MAYBE_SLOT, rf" ?{_NAME} ?\]\]"),
        ("<<", Leftover.MAYBE_SLOT, rf" ?{_NAME} ?>>"),
        ("[object ", Leftover.OBJECT, r"[A-Z]\w+\](?:, ?\[object \w+\])*"),
        ("<", Leftover.OBJECT, r"(?:no value|[\w. <>]{1,80} at 0x[\da-fA-F]{6,})>"),
        *((word, Leftover.NOTHING, _NO_WORD) for word in ("None", "undefined", "null", "NaN")),
    )
]
_LABEL = re.compile(r"[\s*#>-]*(?P<words>[^\W\d][\w '\u2019()/-]{0,50}?)\**\s?[:\uff1a][\s*]*")
_OPENING_TAG = re.compile(r"\s*<(?P<words>[\w-]+)>\s*")
_VALUE_END = re.compile(r"[\s.\u3002]*(?:</[\w-]+>\s*)?")
_JSON_OR_CODE = re.compile(
    r"""["']\s*:\s*["'\[{\dtfnN]|["']\s*:\s*$|[=!]=|=>|=\s*["'`]?$|\w\(["'`]|\\[a-z]+\{"""
    r"|^\s*(?:def|return|const|let|var|echo|export|curl|SELECT) "
)
_ATTACHED = re.compile(r"(?:[A-Za-z0-9_^}@\\]|\S/)$")  # as in a formula, a path or a longer word
_QUOTES = "\"'\u201c\u2018\u201e\u00ab\u300c\u300e"
# Words that announce a format or an example, in the languages most often met.
_SHOWS = re.compile(
    r"\bformat(?!ion)|\bformaat|e[xsj]empl|esempi|\bexample|\be\.g\.|such as|\bz\. ?B\.|beispiel"
    r"|voorbeeld|przykład|örne[kğ]|biçim|contoh|ví dụ|định dạng|формат|пример|шаблон|格式|例如|示例"
    r"|例[:\uff1a]|例え|形式|フォーマット|형식|예시|مثال|تنسيق|उदाहरण|प्रारूप|\btemplate|plantilla"
    r"|vorlage|模板|テンプレート|템플릿"
    r"|\b(?:pattern|structured?|layout|syntax|schema)\b|like (?:this|so)"
    r"|\b(?:reply|respond|answer|output|return|write|cite|say|end|begin|start|sign off)"
    r"(?: \w+){0,3}? (?:as|with|like|in the form)(?: follows| exactly| only)?\W*$"
    r"|^\W*(?:output|response|reply)\W*$",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(r"[:\uff1a]\W*$|^\s*(?:#|<\w|\*\*)|\b(?:this|following|below)\b")
_ON_SLOTS = re.compile(
    r"placeholder|platzhalter|marcador|espaces? réservé|segnapost|плейсхолдер|占位符|プレースホルダ"
    r"|자리 ?표시|merge (?:tag|field)|curly|\bbraces|template variable|jinja|handlebars|mustache",
    re.IGNORECASE,
)


class Suspect(NamedTuple):
    """A match, with its line on each side and the text that leads up to it."""

    leftover: Leftover
    span: Span
    text: str
    before: str
    after: str
    lead: str
    label: str | None  # where it is a whole value: what it is the value of, if anything says
    is_alone: bool  # but for its label, it is the whole text


def suspects_in(text: str, within: Sequence[Span] = ()) -> Iterator[Suspect]:
    """In those parts of the text, or in all of it."""
    shown = "".join([text[start:end] for start, end in within]) if within else text
    for start, leftover, pattern in _SYNTAXES:
        if start[0] not in shown or start not in shown:  # one character is much quicker to miss
            continue
        found = (pattern.finditer(text, *span) for span in within or [Span(0, len(text))])
        for match in islice(chain.from_iterable(found), MOST):
            low, high = match.span()
            low -= start == "{" and text.endswith(("$", "#"), 0, low)
            earlier, _, before = text[max(0, low - LINE) : low].rpartition("\n")
            after = text[high : high + LINE].partition("\n")[0]
            if _ATTACHED.search(before[-2:]):
                continue
            named = before if before.strip() else earlier.rstrip().rpartition("\n")[2]
            label = _LABEL.fullmatch(named) or _OPENING_TAG.fullmatch(named)
            is_value = (label or not before.strip()) and _VALUE_END.fullmatch(after)
            lead = named.strip() if label else (before if before.strip() else named)[-LEAD:]
            words = (label["words"] if label else named.strip("# ")) if is_value else None
            is_alone = len(text) < LINE and _is_alone(text, match[0], named if label else "")
            span = Span(low, high)
            yield Suspect(leftover, span, text[low:high], before, after, lead, words, is_alone)


def _is_alone(text: str, value: str, label: str) -> bool:
    rest = text.replace(label, "", 1).replace(value, "", 1)
    return bool(_VALUE_END.fullmatch(rest)) and (bool(label) or value != "None")  # a user's answer


def is_code(suspect: Suspect, text: str) -> bool:
    """Or JSON. A fence that holds nothing else is only the slot's wrapper."""
    start, end = suspect.span
    if suspect.before.count("`") % 2 and not suspect.before.endswith("```"):
        return True
    if text.count("```", 0, start) % 2:
        opening = text[text.rindex("```", 0, start) + 3 : start]
        return not (re.fullmatch(r"\w*\s*", opening) and text[end:].lstrip().startswith("```"))
    return bool(_JSON_OR_CODE.search(suspect.before)) or suspect.after.startswith(('":', "/"))


def is_mentioned(suspect: Suspect, text: str) -> bool:
    """Whether the text speaks of it: it is quoted, or its sentence gives a format or an example."""
    is_open = suspect.before.count('"') % 2 or suspect.before.endswith(tuple(_QUOTES))
    is_quoted = is_open or re.search("[\u201c\u00ab\u300c][^\u201d\u00bb\u300d]*$", suspect.before)
    sentence = re.split(r"(?<!e\.g)[.!?] +(?=[A-Z])|\u3002", suspect.before)[-1]
    is_slot = suspect.leftover in (Leftover.SLOT, Leftover.MAYBE_SLOT)
    return bool(
        (is_quoted and not is_input(suspect))
        or _SHOWS.search(sentence)
        or (is_slot and _ON_SLOTS.search(text))
    )


def is_announced(suspect: Suspect, text: str) -> bool:
    """Whether a line above it, in its section, announces a format or an example."""
    start = suspect.span.start - len(suspect.before)
    above = text[max(0, start - SECTION) : start]
    # What a model is given to read is seldom part of a format, so less is taken to reach it.
    lines = (above.rpartition("\n\n")[2] if is_input(suspect) else above).splitlines()
    for line in reversed(lines):
        if line.lstrip().startswith("</"):
            return False
        if _SHOWS.search(line[-LINE:].rpartition(". ")[2]) and _ANNOUNCES.search(line[-LINE:]):
            return True
        if line.startswith("#") and "{" not in line and line.strip("# ") != suspect.label:
            return False
    return False


_INPUT = re.compile(
    r"(?:\w+[._ ])?(?:conte[xk]to?e?|kontext|documents?|docs|chunks|passages|history|memory"
    r"|question|query|input|scratchpad|contesto|frage|pregunta|pergunta|domanda|vraag|вопрос"
    r"|контекст|问题|上下文|質問|질문)(?:_\w+)?"
    r"|(?:user|customer)(?:[._ ]?(?:name|id|message|profile))?"
    r"|current[_ ]?(?:date|time)\w*|today|now",
    re.IGNORECASE,
)


def is_input(suspect: Suspect) -> bool:
    """Whether an application supplies it: by its name or its label, or as all that is said."""
    is_named = suspect.leftover in (Leftover.SLOT, Leftover.MAYBE_SLOT)
    name = re.search(r"[^\W\d][\w.]+", suspect.text) if is_named else None
    return suspect.is_alone or bool(_INPUT.fullmatch(name[0] if name else suspect.label or ""))
