"""Fixed text that follows the newest message, and so is never in the prefix that is cached."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from ctxaudit.trace import Call, Chain, Kind, Span, by_session

MIN_MOVES = 2
USUAL = 0.8  # of a session's moves, for a sentence to be fixed
MOSTLY = 0.6  # of the newest messages
RUN_TOKENS = 100  # shorter runs of fixed sentences are the wording around what changes
_SENTENCE = re.compile(r"\S[^\n.?!\u3002]*[.?!\u3002]*")


class MovingText(NamedTuple):
    call: Call
    spans: dict[Chain, list[Span]]
    moved: bool  # false where it is sent for the first time

    @property
    def tokens(self) -> int:
        return sum(link.block.tokens_in(*spans) for link, spans in self.spans.items())


def moving_text(calls: Sequence[Call], tokens: int) -> Iterator[MovingText]:
    """The calls with that many tokens of it, session by session."""
    large = (call for call in calls if call.messages.tokens >= tokens and not call.rejected)
    for run in by_session(large).values():
        if len(run) > MIN_MOVES:
            yield from _in_session(run, tokens)


def _in_session(run: list[Call], tokens: int) -> list[MovingText]:
    numbered = {call.number: call for call in run}
    pairs = ((call, numbered.get(call.previous)) for call in run if call.previous is not None)
    moves = {call.number: left for call, before in pairs if (left := _moved(call, before, tokens))}
    counts = Counter(sentence for sentences in moves.values() for sentence in sentences)
    fixed = {text for text, count in counts.items() if count >= max(MIN_MOVES, USUAL * len(moves))}
    found = []
    for call in run if fixed else ():
        spans = {link: runs for link in _newest(call.messages) if (runs := _runs(link, fixed))}
        text = MovingText(call, spans, call.number in moves)
        retrieved = call.messages.tally.retrieved - call.messages.turn.tally.retrieved
        # A passage that is retrieved again among others is not fixed text.
        newest = sum(link.block.tokens for link in _newest(call.messages))
        if text.tokens >= max(tokens, USUAL * retrieved, MOSTLY * newest):
            found.append(text)
    turns = len(
        {call.messages.turns for call in run if found and call.number >= found[0].call.number}
    )
    return found if sum(text.moved for text in found) >= max(MIN_MOVES, USUAL * (turns - 1)) else []


def _moved(call: Call, before: Call | None, tokens: int) -> set[int]:
    """The sentences that left the newest messages of the call before for those of this one."""
    new = call.messages
    if before is None or new.cut(before.messages.depth).digest == before.messages.digest:
        return set()
    old, stored = before.messages, _unanswered(new.answered)
    if [k.block.digest for k in new.user_turn()] == [k.block.digest for k in old.user_turn()]:
        was, now = _unanswered(old), _unanswered(new)
    else:
        was, now, stored = _newest(old), _newest(new), stored + _unanswered(new.turn.asked)
    kept = {link.block.digest for link in stored}
    was = [link for link in was if link.block.digest not in kept]
    if min(sum(link.block.tokens for link in links) for links in (was, now)) < tokens:
        return set()
    return (_sentences(was) & _sentences(now)) - _sentences(stored)


def _unanswered(messages: Chain) -> list[Chain]:
    """The text since the model last spoke, without what tools returned."""
    links = takewhile(lambda link: link.block.role != "assistant", messages.back())
    texts = (link for link in links if link.block.kind in (Kind.TEXT, Kind.DOCUMENT))
    return [link for link in texts if link.block.role != "tool"][::-1]


def _newest(messages: Chain) -> list[Chain]:
    return list(dict.fromkeys(_unanswered(messages.asked) + _unanswered(messages)))


def _sentences(links: list[Chain]) -> set[int]:
    return {hash(text) for link in links for text in _SENTENCE.findall(link.block.text)}


def _runs(link: Chain, fixed: set[int]) -> list[Span]:
    groups = groupby(_SENTENCE.finditer(link.block.text), lambda found: hash(found[0]) in fixed)
    runs = (list(run) for is_fixed, run in groups if is_fixed)
    spans = (Span(run[0].start(), run[-1].end()) for run in runs)
    return [span for span in spans if link.block.tokens_in(span) >= RUN_TOKENS]
