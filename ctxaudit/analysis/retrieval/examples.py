"""Chunks in worked examples, which are no evidence for the question that follows them."""

from collections import Counter
from collections.abc import Sequence

from ctxaudit.trace import Call, Chain


def example_links(calls: Sequence[Call]) -> set[int]:
    """The digests of links with chunks that sessions are given before their first question.

    A log may begin in the middle of a chat, so they count only if another session has one too.
    """
    firsts = {call.session: call.messages for call in reversed(calls)}
    # With no answer before it, text ahead of the question is context and not an example.
    answered = (first for first in firsts.values() if first.turns > 1)
    openings = {first.digest: first.turn for first in answered if first.turn.tally.retrieved}
    if len(openings) < 2:
        return set()
    given = [list(filter(_has_chunks, turn.back())) for turn in openings.values()]
    counts = Counter(block for links in given for block in {link.block.digest for link in links})
    shared = (links for links in given if any(counts[link.block.digest] > 1 for link in links))
    return {link.digest for links in shared for link in links}


def _has_chunks(link: Chain) -> bool:
    block = link.block
    return block.role != "system" and bool(block.layout and block.layout.chunks)
