"""What is written about a chunk, around its text: fields, a name, a score."""

import re
from collections.abc import Sequence

from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Chunk, Span

SCORE_KEY = (
    r"(?:(?:relevance|relevancy|similarity|rerank(?:er)?|search|cosine|vector|l2)[ _-]?)?"
    r"(?:score|distance|dist)|relevan(?:ce|z|cia)|similarity|pertinence"
)
_SCORE = lazy(rf"""(?<![a-z])({SCORE_KEY})["'*]*\s*[:=> ][\s"'*]*(-?\d*\.?\d+(?:e-?\d+)?)""", re.I)
_OF_SEARCH = lazy(
    r"source|context|\bdoc|passage|chunk|excerpt|search|relevan|similar|rerank|_score"
    r"|(?:result|snippet|citation)\W{1,2}\d",
    re.I,
)
_OF_OPINION = lazy(r"review|\brating|sentiment|comment|essay|\bgrade", re.I)
_NEARBY, _NAMING = 60, 12  # characters around the chunks, and at the start of a header
_KEY = (
    r"[a-z]+(?:_[a-z0-9]+)+|source|title|url|link|id|file(?: ?name)?|path|page|section|author"
    r"|date|published|updated|created|tags|category|type|language|version|collection|metadata"
    rf"|(?:doc(?:ument)?|chunk|source|page) (?:id|name|title|url|number|index)|{SCORE_KEY}"
)
BRANCH = "[\u251c\u2514]\u2500+ "  # fields may be drawn as a tree
FIELD = rf"(?:- |\*\*|{BRANCH})?(?i:{_KEY})(?:\*\*:|:\*\*|:) [^\n]{{0,400}}(?=\n|\Z)"
_ASIDE = rf"[(\[](?i:{_KEY})\b[:= ][^\n)\]]{{0,400}}[)\]]:?"
_BODY_LABEL = (
    rf"(?:\*\*|{BRANCH})?(?i:(?:page_)?content|text|excerpt|snippet|passage):"
    r"(?:\*\*)?(?:\s*-{3,})?"
)
SCORED = rf"(?i:{SCORE_KEY})[:= ] ?-?\d*\.\d+"
# A short first line is a title when a score is on it or under it.
_TITLE = rf"(?=[^\n]{{1,160}}\n)(?:[^\n]*{SCORED}[^\w\n]*(?=\n)|[^\n]+(?=\n{SCORED}))"
_RECORD = r"""\{["'][^\n]{0,600}\}(?=\n)"""  # fields as JSON, or as Python prints a dict
_HEAD = lazy(
    rf"(?:{_TITLE})?(?:\s*(?:(?!{_BODY_LABEL})(?:{_ASIDE}|{FIELD}|{_RECORD})))*"
    rf"(?:\s*{_BODY_LABEL})?"
)
_FOOT = lazy(rf"(?:\n\s*(?:{FIELD}|{_ASIDE}|[-=*_]{{3,}}(?=\n|\Z)))+\Z")
_LONGEST_FOOT = 300
_NAME = lazy(r"(?i:source|url|file(?:[ _]?(?:name|path))?|title|\bid)\**: *([^\n,|)\]]+)")


def score_in(text: str) -> float | None:
    if not (found := _SCORE.findall(text)):
        return None
    key, value = max(found, key=_authority)
    return oriented(key, float(value))


def _authority(score: tuple[str, str]) -> tuple[bool, bool]:
    """A whole number may be part of a title, as in "Credit score 700"."""
    return is_reranked(score[0]), "." in score[1]


def is_reranked(key: str) -> bool:
    """A reranker's score overrules the search's."""
    return "rerank" in key.lower()


def are_rated(text: str, chunks: Sequence[Chunk]) -> bool:
    """Whether scores are opinions, or marks such as 4 or 7.5, and nothing speaks of a search."""
    if not (scores := [chunk.score for chunk in chunks if chunk.score is not None]):
        return False
    (start, end), body, last = chunks[0].whole, chunks[0].body, chunks[-1].whole.end
    lead_in = max(0, start - _NEARBY)
    around = text[lead_in : body.start], text[body.end : end], text[last : last + _NEARBY]
    if any(map(_OF_SEARCH.search, around)):
        return False
    are_marks = max(scores) > 1 and all(round(score, 1) == score for score in scores)
    return are_marks or bool(_OF_OPINION.search(text, lead_in, min(start + _NAMING, body.start)))


def oriented(key: str, value: float) -> float:
    """Higher is better, so a distance is negated."""
    return -value if "dist" in key.lower() else value


def chunk_of(text: str, whole: Span, inner: Span, label: str | None = None) -> Chunk:
    """The chunk whose delimiters leave `inner`. Fields that open or close that are not its body."""
    head = _HEAD.match(text, *inner) if _may_have_fields(text, inner) else None
    start = head.end() if head else inner.start
    last_lines = text.find("\n", max(start, inner.end - _LONGEST_FOOT), inner.end)
    foot = _FOOT.search(text, last_lines, inner.end) if last_lines >= 0 else None
    body = trimmed(text, start, foot.start() if foot else inner.end)
    if body.start == body.end:
        body = trimmed(text, *inner)
    return described(text, whole, body, label)


def _may_have_fields(text: str, inner: Span) -> bool:
    opening = text[inner.start : min(inner.end, inner.start + _LONGEST_FOOT)].lstrip()
    return ":" in opening or "\n" in opening or opening.startswith(("(", "["))


def described(text: str, whole: Span, body: Span, label: str | None = None) -> Chunk:
    """A chunk, with the score and the name that its header or footer gives."""
    around = f"{text[whole.start : body.start]}\n{text[body.end : whole.end]}"
    if label is None and (name := _NAME.search(around)):
        label = name[1].strip()
    return Chunk(whole, body, label, score_in(around))
