"""Tells passages from what resembles them: code, instructions and worked examples."""

import re
from collections.abc import Sequence

from ctxaudit.layout.patterns import lazy
from ctxaudit.trace import Span

_SAMPLE = 600
_CODE = lazy(r"[{}=_|\\<>`]|\(\)|\);|  +\S|\w/\w")
_CODE_PER_CHARACTER = 0.02
_SENTENCE = lazy(r"[^\n.!?]{12,}")
_DIRECTIVE = lazy(
    r"^\W*(?:always|never|do not|don't|use|answer|respond|reply|keep|avoid|be|make sure|ensure"
    r"|save|store|write|update|record|remember|check|ask|think|cite|follow|only|if|when|before)\b"
    r"|\byou(?:r| are| have| can| must| should| will| may| need)\b",
    re.IGNORECASE,
)
_IMPERATIVE = lazy(
    r"\W*(?:please |now,? )?(?:answer|cite|summari[sz]e|list|write|explain|extract|compare|find"
    r"|describe|identify|translate|give|respond|reply|use|using|based on|remember|do not)\b",
    re.IGNORECASE,
)
_ANSWERED = lazy(r"^(?:Answer|A|Output|Response|Assistant|FINAL ANSWER): *\w.{8}", re.M)
_EXAMPLE = lazy(r"^\W*(?:(?:for |an? )?examples?\b|here (?:is|are) .{0,20}example)", re.I | re.M)
_NEARBY = 400


def is_prose(text: str, spans: Sequence[Span]) -> bool:
    sample = "".join(text[start : min(end, start + _SAMPLE)] for start, end in spans[:8])
    return len(_CODE.findall(sample)) < _CODE_PER_CHARACTER * len(sample)


def directs(text: str) -> bool:
    """Whether any sentence tells its reader what to do."""
    return any(map(_IMPERATIVE.match, _SENTENCE.findall(text)))


def instructs(text: str, span: Span) -> bool:
    """Whether the span's opening mostly tells its reader what to do."""
    sentences = _SENTENCE.findall(text, span.start, min(span.end, span.start + 2 * _SAMPLE))
    return 2 * sum(bool(_DIRECTIVE.search(sentence)) for sentence in sentences) > len(sentences)


def in_example(text: str, span: Span) -> bool:
    """Whether the span belongs to a demonstration: tagged as one, or announced and answered."""
    if text.rfind("<example", 0, span.start) > text.rfind("</example", 0, span.start):
        return text.find("</example", span.start) >= 0
    announced = _EXAMPLE.search(text, max(0, span.start - _NEARBY), span.start)
    return bool(announced and _ANSWERED.search(text, span.start, span.end + _NEARBY))
