"""Chunks under header lines, such as `[Source 2]`, `[2]`, `Document 2:` or `Source: faq.md`."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ctxaudit.layout.frames import MENTION, QUESTION, closing_rules, context_end, is_presented
from ctxaudit.layout.metadata import BRANCH, FIELD, SCORED, chunk_of, score_in
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.prose import instructs, is_prose
from ctxaudit.layout.spans import trimmed
from ctxaudit.trace import Chunk, Span

NOUN = r"(?i:source|document|doc|passage|chunk|excerpt|snippet|context|(?:search )?result|citation)"
_NAMED = lazy(
    rf"\n(?:[ \t]+(?=[\[SDPCE])|(?=[\[#*=SDPCERsdpcer-]))"
    rf"(?:\[\[?{NOUN}[ _:#-]*(?P<a>\d+)\b[^\]\n]*\]\]?:?"
    rf"|\[{NOUN}(?::| id[:=]?) *(?P<b>[^\],|\n]+)[^\]\n]*\]:?|\[Excerpt from document\]"
    rf"|(?:#+|\*\*|[-=]{{2,}}) ?{NOUN} #?(?P<c>\d+)\b[^\n]{{0,200}}?(?:\*\*:?|(?=\n))"
    rf"|{NOUN}(?: |(?=\[\d+\]:))(?:\[(?P<d>\d+)\]:?|#?(?P<e>\d+)"
    r"(?: ?[(\[][^\n)\]]*[)\]]| [-|] [^\n]{1,100}(?=\n))?(?::|(?=\n))))"
)
_STAGE = r"(?i:epoch|step|trial|run|round|iteration|attempt|turn|day|week|game)\b"
_NUMBERED = lazy(
    r"\n(?:\[(\d{1,3}|[A-Za-z]{1,12}[-_]?\d{1,6}(?!\]:))\]:?(?=\s)"
    rf"|(\d{{1,3}})\. (?=[(\[]{SCORED})|(?=[(\[]{SCORED}[)\]] \S)"
    # With a score, any word but a stage's will do, as in `[Quelle 2]`; so will `## faq.md`.
    rf"|\[(?!{_STAGE})[^\W\d]{{1,20}} ?(\d{{1,3}})\b(?=[^\n]{{0,160}}?\n?{SCORED})[^\]\n]*\]:?"
    rf"|#+ ([^\n(]{{1,100}}\.[a-z]{{2,4}})(?= [(\[]{SCORED}))"
)
# LangChain and LlamaIndex print each document's metadata, then its text.
_FIELDS = lazy(rf"\n(?=[A-Za-z_ ]{{2,20}}: ){FIELD}(?:\n{FIELD})*")
_CONTENT_FIRST = lazy(r"\nContent: (?=(?:[^\n]+\n){1,40}?Source: )")
_SOURCE_FIELD = rf"(?:{BRANCH})?(?i:source|url|file_path|file_name|page_label|title):"
_NAMES_SOURCE = lazy(f"^{_SOURCE_FIELD}", re.M)
# One pass in place of four, for the many texts that have no header. Its first line lists how a
# header can begin, so that few lines get further.
_ANY_HEADER = lazy(
    r"\n(?=[\[(#*=SDPCERUFTsdpceruft\u251c\u2514-]|[ \t]++[\[SDPCE]|\d{1,3}+\. [(\[])"
    rf"(?:{_NAMED.pattern[2:]}|{_NUMBERED.pattern[2:]}|{_SOURCE_FIELD})"
)
_BIBLIOGRAPHY = lazy(r"(?:references|bibliography|works cited|notes)\W*\Z", re.I)
_RULE_AT_END = lazy(r"(?:\s*\n[-=*_]{3,})+\Z")
_SHORTEST_NAMED, _SHORTEST_BARE, _SHORTEST_ALONE = 25, 80, 120

_Header = tuple[Span, str | None]


def find(text: str) -> list[Chunk]:
    if "\n" not in text and not text.startswith("["):
        return []
    lines = f"\n{text}"
    if not _ANY_HEADER.search(lines):
        return []
    return _named(text, lines) or _numbered(text, lines) or _fielded(text, lines)


def _named(text: str, lines: str) -> list[Chunk]:
    forms = _by_form(_NAMED.finditer(lines))
    headers = [_header(found) for found in max(forms, key=len, default=[])]
    chunks = _chunks(text, _last_run(text, _with_first(text, headers)))
    if len(chunks) == 1:
        is_plain = text[chunks[0].whole.start] == "[" and not instructs(text, chunks[0].body)
        return chunks if is_plain and _average(chunks) >= _SHORTEST_ALONE else []
    return chunks if _average(chunks) >= _SHORTEST_NAMED else []


def _by_form(headers: Iterable[re.Match[str]]) -> Iterable[list[re.Match[str]]]:
    """A template writes one form of header. Any other is part of a chunk."""
    forms: dict[str | None, list[re.Match[str]]] = {}
    for found in headers:
        forms.setdefault(found.lastgroup, []).append(found)
    return forms.values()


def _numbered(text: str, lines: str) -> list[Chunk]:
    """Bare numbers also mark steps, footnotes and log lines, so these need more evidence."""
    headers = [_header(found) for found in _NUMBERED.finditer(lines)]
    headers = _last_run(text, _with_first(text, headers))
    chunks = _chunks(text, headers) if len(headers) > 1 else []
    if _average(chunks) < _SHORTEST_BARE:
        return []
    if chunks[0].score is not None:
        return chunks
    if len({chunk.label for chunk in chunks}) < len(chunks):
        return []
    before, after = text[: chunks[0].whole.start], text[chunks[-1].whole.end :]
    outside = f"{before[-500:]}\n{after[:500]}".strip()
    is_context = (
        not outside or MENTION.search(outside) or QUESTION.search(outside) or "?" in outside
    )
    if not is_context or _BIBLIOGRAPHY.search(before[-30:]):
        return []
    openings = (Span(start, start + _SHORTEST_NAMED) for _, (start, _), _, _ in chunks)
    are_steps = 2 * sum(instructs(text, opening) for opening in openings) > len(chunks)
    return chunks if not are_steps and is_prose(text, [chunk.body for chunk in chunks]) else []


def _fielded(text: str, lines: str) -> list[Chunk]:
    starts = [
        found.start()
        for found in _FIELDS.finditer(lines)
        if _NAMES_SOURCE.search(found[0])
        and (_opens_paragraph(text, found.start()) or score_in(found[0]) is not None)
    ]
    if (contents := [found.start() for found in _CONTENT_FIRST.finditer(lines)])[1:]:
        starts = contents if not starts or contents[0] < starts[0] else starts
    if not starts:
        return []
    # The first header may be indented, or share its line with the lead-in.
    first = text.find(text[starts[0] : text.find(":", starts[0]) + 1], 0, starts[0])
    if first >= 0 and is_presented(text, first):
        starts.insert(0, first)
    is_context = is_presented(text, starts[0])
    if len(starts) < 2 and not (is_context and closing_rules(text, starts[0])):
        return []
    chunks = _chunks(text, [(Span(start, start), None) for start in starts])
    if _average(chunks) < _SHORTEST_BARE:
        return []
    # Listings and settings have such fields too, but no template calls them its context.
    return chunks if is_context or is_prose(text, [chunk.body for chunk in chunks]) else []


def _opens_paragraph(text: str, start: int) -> bool:
    return not start or text.endswith(("\n\n", "---\n", "===\n", ":\n", ">\n"), 0, start)


def _header(found: re.Match[str]) -> _Header:
    """Matches are in the text with a line break put before it."""
    return Span(found.start(), found.end() - 1), next(filter(None, found.groups()), None)


def _with_first(text: str, headers: list[_Header]) -> list[_Header]:
    """The first header may share its line with a lead-in, as in `Context: [Source 1]`."""
    if not headers or headers[0][1] != "2":
        return headers
    second = headers[0][0]
    first = text[second.start : second.end].strip().replace("2", "1", 1)
    start = text.rfind(first, 0, second.start)
    return headers if start < 0 else [(Span(start, start + len(first)), "1"), *headers]


def _last_run(text: str, headers: list[_Header]) -> list[_Header]:
    """Numbering that starts again after a question marks what came before as an example."""
    for index in range(len(headers) - 1, 0, -1):
        (span, label), (previous, _) = headers[index], headers[index - 1]
        if label == headers[0][1] and QUESTION.search(text, previous.end, span.start):
            return headers[index:]
    return headers


def _chunks(text: str, headers: list[_Header]) -> list[Chunk]:
    if not headers:
        return []
    starts = [span.start for span, _ in headers]
    ends = [*starts[1:], _last_end(text, starts)]
    chunks = []
    for (header, label), limit in zip(headers, ends, strict=True):
        start, end = trimmed(text, header.start, max(limit, header.end))
        if text.endswith(("-", "=", "*", "_"), 0, end):
            rule = _RULE_AT_END.search(text, max(header.end, end - 200), end)
            end = rule.start() if rule else end
        chunks.append(chunk_of(text, Span(start, end), Span(min(header.end, end), end), label))
    return chunks


def _last_end(text: str, starts: list[int]) -> int:
    """The last chunk has no header after it. Unless closed, it is shaped like the others."""
    end = context_end(text, starts[-1])
    if (closing := _closing_rule(text, starts)) and closing <= end:
        return closing
    if text.startswith(("\n</", "\n-"), end):
        return end
    breaks = {text[start:stop].rstrip("\n-= ").count("\n\n") for start, stop in pairwise(starts)}
    if len(breaks) != 1:
        return end
    paragraphs = text[starts[-1] : end].split("\n\n")[: breaks.pop() + 1]
    return starts[-1] + len("\n\n".join(paragraphs))


def _closing_rule(text: str, starts: list[int]) -> int | None:
    """The rule that opened the context closes it, unless chunks hold it too, as under a header."""
    for start, end in closing_rules(text, starts[0]):
        if start > starts[-1]:
            return start
        if trimmed(text, end, len(text)).start not in starts:
            break
    return None


def _average(chunks: list[Chunk]) -> float:
    return sum(chunk.body.end - chunk.body.start for chunk in chunks) / max(1, len(chunks))
