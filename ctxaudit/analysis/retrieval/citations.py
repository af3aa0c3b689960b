"""Whether citations are asked for, and whether their sources bear them out."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.analysis.hits import Place
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.retrieval.lexical import bears_out, differ_in_language
from ctxaudit.analysis.retrieval.question import own_words
from ctxaudit.analysis.retrieval.retrieval import SentChunk
from ctxaudit.analysis.retrieval.retrievals import retrievals
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.styles.headers import NOUN
from ctxaudit.layout.styles.json_lists import unescaped
from ctxaudit.trace import EMPTY, Call, Chain, Gap, Kind, Span

_CITATION = rf"\[\[?\^?[^\[\]\n]{{1,80}}\]\]?|\u3010\d+\u3011|\({NOUN}s? [^()\n]{{1,40}}\)"
_CITATIONS = lazy(rf"(?:{_CITATION})(?:[ ,]*(?:{_CITATION}))*")
_LABEL = lazy(r"[^\[\]()^,;\u3010\u3011]+")
_PREFIX = lazy(rf"^(?:{NOUN}s?[ _:#-]*(?=\d)|{NOUN}s?: *|id[:=] *)")
# Code, and an index in the middle of a sentence, as in "set rows[7] to".
_CODE = lazy(r"```.*?(?:```|\Z)|`[^`\n]*`|\[(?<=\w\[)\d+\](?= [a-z=]|\.\w|\()", re.S)
_SENTENCE_END = lazy(r"[.!?]\s+(?=[A-Z])|[\n\u3002]")
_VARYING = lazy(r"\d+|^.+(?=\.\w+#)")  # in a label: its numbers, and the name in `a.pdf#page=2`
_NUMBERS = lazy(r"\[\d+(?:, ?\d+)+\]")
_GOES_ON = lazy(r" [a-z]")
_ASKS = lazy(
    rf"\bcit(?:e|es|ed|ing|ations?|[ae]r?z?)\b|\bfootnote|\bzitier|\u5f15\u7528|\[{NOUN}|\[(?:\d|n|id)\]"
    r"|\b(?:attribut|referenc|quot|nam|list|mention|includ|indicat|stat|giv|provid|link)\w*"
    r" (?:\w+ ){0,3}(?:sources?|references?|links?|urls?)\b",
    re.I,
)
HIDES_SOURCES = frozenset({Gap.SYSTEM, Gap.CONTENT})
_LARGEST_LABEL = 99  # a larger bare number is a year or a value


class _Claim(NamedTuple):
    """A sentence that cites."""

    text: str
    labels: list[str]
    mark: re.Match[str]
    place: Place


class Cited(NamedTuple):
    """A reply's citations."""

    supported: int = 0
    unsupported: tuple[tuple[Place, SentChunk], ...] = ()
    unsent: tuple[Place, ...] = ()

    @property
    def judged(self) -> int:
        return self.supported + len(self.unsupported) + len(self.unsent)


def supported_share(call: Call, log: Log) -> float | None:
    """Citations whose source was sent and shares their numbers and key terms, as a share."""
    cited = citations_of(call, log) if retrievals(call, log) else Cited()
    return cited.supported / cited.judged if cited.judged else None


def citations_of(call: Call, log: Log) -> Cited:
    return log.derived(_cited, call.number)


def asks_for_citations(links: list[Chain]) -> bool:
    return any(_ASKS.search(said.text) for said in own_words(links))


def _cited(log: Log, number: int) -> Cited:
    call = log.trace.calls[number]
    claims, sources = list(claims_of(call)), dict[str, list[SentChunk]]()
    for retrieval in retrievals(call, log) if claims else ():
        for sent in retrieval.chunks:
            if sent.chunk.label:
                sources.setdefault(plain_label(sent.chunk.label), []).append(sent)
    supported, unsupported, unsent = 0, [], []
    for claim in claims if sources else ():
        absent = [label for label in claim.labels if label not in sources]
        if absent and _is_values(claim, claims, sources):
            continue
        unsent += [claim.place for label in absent if _is_unsent(label, sources, call)]
        cited = [sent for label in claim.labels for sent in sources.get(label, ())]
        verdict = _bears_out(cited, claim.text) if cited else None
        supported += verdict is True
        unsupported += [(claim.place, cited[0])] if verdict is False else []
    if unsupported and _is_translated(claims, sources):
        supported, unsupported = 0, []
    return Cited(supported, tuple(unsupported), tuple(unsent))


def claims_of(call: Call) -> Iterator[_Claim]:
    for block in call.reply.blocks if call.reply else ():
        if block.kind is not Kind.TEXT:
            continue
        text, done = _CODE.sub(lambda code: " " * len(code[0]), block.text), 0
        for found in _CITATIONS.finditer(text):
            before = _SENTENCE_END.split(text[done : found.start()].rstrip(" ."))[-1]
            labels = [plain_label(label) for label in _LABEL.findall(found[0]) if label.strip()]
            done = found.end()
            # `[0.2, 1]` is a list of values.
            if not any(re.fullmatch(r"0|-\d+|\d*\.\d+", label) for label in labels):
                where = Place(call, "response", Chain(EMPTY, block), Span(*found.span()))
                yield _Claim(before, labels, found, where)


def _is_values(claim: _Claim, claims: list[_Claim], sources: dict[str, list[SentChunk]]) -> bool:
    """Whether a list such as `[5, 60]` is data: far past the labels, read on from, or unlike the
    reply's `[Source 1]`.
    """
    if not _NUMBERS.fullmatch(claim.mark[0]):
        return False
    last = max((int(label) for label in sources if label.isdecimal()), default=0)
    return (
        max(map(int, claim.labels)) > 2 * last
        or bool(_GOES_ON.match(claim.mark.string, claim.mark.end()))
        or any(_PREFIX.match(other.mark[0][1:]) for other in claims)
    )


def _is_translated(claims: list[_Claim], sources: dict[str, list[SentChunk]]) -> bool:
    sent = _text_of([sent for alike in sources.values() for sent in alike])
    return differ_in_language(" ".join(claim.text for claim in claims), unescaped(sent))


def _text_of(chunks: list[SentChunk]) -> str:
    return "\n".join(sent.link.block.text[slice(*sent.chunk.whole)] for sent in chunks)


@lru_cache(1024)
def plain_label(label: str) -> str:
    return _PREFIX.sub("", label.strip()).lower()


def _is_unsent(label: str, sources: dict[str, list[SentChunk]], call: Call) -> bool:
    """Whether it is shaped like the labels that were sent, and is nowhere in the prompt."""
    is_alike = any(_VARYING.sub("0", label) == _VARYING.sub("0", other) for other in sources)
    is_hidden = call.gaps & HIDES_SOURCES or call.options.server_state
    if not is_alike or is_hidden or (label.isdigit() and int(label) > _LARGEST_LABEL):
        return False
    return not any(_has(link, label) for link in (*call.system.back(), *call.messages.back()))


def _has(link: Chain, label: str) -> bool:
    """As a chunk's label, as a header that was not recognized, or as a source's own footnote."""
    block = link.block
    chunks = block.layout.chunks if block.layout else ()
    if any(plain_label(chunk.label or "") == label for chunk in chunks):
        return True
    if block.role == "assistant":
        return False
    text = block.text
    is_header = re.search(rf"(?im)^\W*(?:{NOUN}\W*)?{re.escape(label)}\]", text)
    return bool(is_header) or any(text.find(f"[{label}]", *chunk.body) >= 0 for chunk in chunks)


def _bears_out(cited: list[SentChunk], claim: str) -> bool | None:
    return bears_out(unescaped(_text_of(cited)).replace("\\n", " "), claim)
