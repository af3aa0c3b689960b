"""Documents sent whole, where a retriever would have picked from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ctxaudit.analysis.retrieval.retrievals import Retrievals, probes
from ctxaudit.analysis.retrieval.task import is_lookup
from ctxaudit.trace import Block, Call, Chain, Kind, Span

UNMARKED_TOKENS = 20_000  # no instructions or question run so long: it is reference material
_OWN_WORDS = 1000  # characters at each end of such a text


def documents_in(block: Block) -> tuple[Span, ...]:
    if block.role not in ("system", "user"):
        return ()
    if block.layout and block.layout.retrieved:
        return block.layout.retrieved
    is_long = block.kind is Kind.TEXT and block.tokens > UNMARKED_TOKENS and not block.layout
    return (Span(_OWN_WORDS, block.length - _OWN_WORDS),) if is_long else ()


def corpus_of(call: Call) -> list[tuple[str, Chain]]:
    """The blocks that hold documents, in the system text and the user's latest turn."""
    sections = (("system", call.system.since(0)), ("messages", call.messages.user_turn()))
    return [(name, link) for name, links in sections for link in links if documents_in(link.block)]


def questioned(calls: Sequence[Call]) -> list[bool]:
    """Whether each call, which must have a corpus, asks about it rather than works on all of it."""
    names, askers = list(_names(calls)), defaultdict(set)
    for call, name in zip(calls, names, strict=True):
        askers[name].add(call.messages.asked.digest)
    retrievals = Retrievals(calls)

    def looks_up(call: Call) -> bool:
        # An index for each document, to be asked once, saves nothing.
        has_index = len(calls) == 1 or any(found.basis for found in retrievals.of(call))
        return has_index and is_lookup(call)

    return [len(askers[n]) > 1 or looks_up(call) for call, n in zip(calls, names, strict=True)]


def _names(calls: Sequence[Call]) -> Iterator[int]:
    """Tells one corpus from another, though a question or a date shares its block."""
    names: dict[int, int] = {}
    by_opening: dict[int, Block] = {}
    last = None
    for call in calls:
        block = corpus_of(call)[0][1].block
        if block.digest not in names:
            earlier = filter(None, (by_opening.get(block.opening), last))
            alike = (names[other.digest] for other in earlier if _holds(block, other))
            names[block.digest] = next(alike, block.digest)
            by_opening[block.opening] = last = block
        yield names[block.digest]


def _holds(block: Block, other: Block) -> bool:
    spans = documents_in(other)
    return all(map(block.text.__contains__, probes(other.text[spans[0].start : spans[-1].end])))
