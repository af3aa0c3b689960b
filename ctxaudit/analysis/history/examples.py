"""Turns that a session is given at its start, and that are no sign of growth."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from ctxaudit.layout.spans import both_ends
from ctxaudit.trace import EMPTY, Block, Call, Chain, folding, unvisited

MIN_ALIKE = 3  # sessions: fewer are of one length by chance, unless there are no others
_ENDS = 400  # characters at each end of the system text
_ANNOUNCED = re.compile(
    r"\b(?:turns|messages|exchanges|pairs)\b[^.\n]{0,30} (?:are|as) (?:[\w-]+ ){0,2}examples\b"
    r"|\bexample (?:turns|messages|exchanges) (?:that )?follow",
    re.IGNORECASE,
)


class Examples:
    """Worked examples, and the full window of a chat whose trimming the log does not show."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._firsts = {call.session: call for call in reversed(calls)}
        self._grown = {
            c.session for c in calls if c.messages.items > self._firsts[c.session].messages.items
        }
        firsts = {c.messages.digest: c for c in self._firsts.values() if c.messages.turns > 1}
        self._answered = [call.messages for call in firsts.values()]
        self._openings = Counter(first.turn.digest for first in self._answered)
        still = (c.messages.turns for c in firsts.values() if c.session not in self._grown)
        self._cap = _cap(Counter(still), max(2, min(MIN_ALIKE, len(self._firsts))))
        moved = _moved(self._answered)
        self._recurring = folding(lambda count, link: count + (_exchange(link) in moved), 0)

    def turns(self, session: str) -> int:
        """How many turns of its first call are given."""
        call = self._firsts[session]
        earlier = call.messages.turn
        if earlier.turns and (
            self._openings[earlier.digest] > 1
            or (session not in self._grown and call.messages.turns <= self._cap)
            or (call.system and _announces(call.system.block))
        ):
            return earlier.turns
        return self._recurring(earlier)

    def given(self, session: str) -> Chain:
        """Those turns."""
        given, turns = self._firsts[session].messages, self.turns(session)
        while given.turns > turns:
            given = given.turn
        return given if turns else EMPTY

    @cached_property
    def links(self) -> set[int]:
        """The digests of their links, in all sessions."""
        return {
            link.digest for given in set(map(self.given, self._firsts)) for link in given.back()
        }

    def fill(self, call: Call) -> bool:
        """Whether they are most of the messages, in a session that was never seen to grow."""
        session = call.session
        return session not in self._grown and 4 * self.turns(session) > call.messages.items

    def precede(self, call: Call) -> bool:
        """Whether all its earlier turns are ones that several sessions open with."""
        return self._openings[call.messages.turn.digest] >= MIN_ALIKE

    @cached_property
    def with_chunks(self) -> set[int]:
        """The digests of their links that hold chunks, which are no evidence for the question.

        A log may begin in the middle of a chat, so they count only if another session has one too.
        """
        openings = (first.turn for first in self._answered if first.turn.tally.retrieved)
        given = [list(filter(_has_chunks, opening.back())) for opening in openings]
        counts = Counter(block for links in given for block in {k.block.digest for k in links})
        shared = (links for links in given if any(counts[k.block.digest] > 1 for k in links))
        return {link.digest for links in shared for link in links}


def _has_chunks(link: Chain) -> bool:
    return link.block.role != "system" and bool(link.block.layout and link.block.layout.chunks)


def _cap(lengths: Counter[int], enough: int) -> int:
    """Samples of growing chats spread over many lengths. A fixed number piles them on one."""
    piles = (n for n, c in lengths.items() if c >= enough and c > lengths[n - 1] + lengths[n + 1])
    return max(piles, default=0)


def _exchange(link: Chain) -> tuple[int, int] | None:
    asked = link.parent
    is_answer = link.block.role == "assistant" and asked and asked.block.role == "user"
    return (asked.block.digest, link.block.digest) if is_answer else None


def _moved(histories: Iterable[Chain]) -> set[tuple[int, int]]:
    """Exchanges that recur in other histories behind other text, as when drawn from a pool."""
    homes: dict[tuple[int, int], tuple[Chain, int]] = {}
    visited: set[Chain] = set()
    moved = set()
    for history in histories:
        for link in unvisited(history, visited):
            if exchange := _exchange(link):
                home, place = homes.setdefault(exchange, (history, link.digest))
                if home is not history and place != link.digest:
                    moved.add(exchange)
    return moved


@lru_cache(256)
def _announces(system: Block) -> bool:
    return bool(_ANNOUNCED.search(both_ends(system.text, _ENDS)))
