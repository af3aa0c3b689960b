"""Finds, from shared history alone, which earlier call each call carries on."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile

from ctxaudit.trace import EMPTY, Block, Call, Chain, grouped

# Shorter texts ("OK", "continue") recur across conversations, so they identify none.
DISTINCT_LENGTH = 40
MAX_CANDIDATES = 64

Anchor = tuple[str, int]  # its kind, and the meaning of a block


def predecessors(calls: Sequence[Call]) -> list[int | None]:
    """For each call, the position of the one that it continues. Never across logged sessions."""
    finder = _Finder(calls)
    return [finder.add(number, call) for number, call in enumerate(calls)]


def sought_by(call: Call) -> list[Anchor]:
    """The anchors by which it may continue an edited history."""
    if not call.messages.answered.depth:
        return []
    (asked, reply), *earlier = islice(_answers(call.messages), 2)
    blocks = [("reply", reply), ("question", asked.block)]
    blocks += [("earlier answer", answer) for _, answer in earlier]
    return [(kind, block.meaning) for kind, block in blocks if _is_distinct(block)]


def offered_by(call: Call) -> list[Anchor]:
    """Those by which it may be continued. It must have messages."""
    anchors = [("question", call.messages.block.meaning)]
    if call.reply and call.reply.blocks:
        anchors.append(("reply", call.reply.blocks[-1].meaning))
    if call.messages.answered.depth:
        anchors.append(("earlier answer", next(_answers(call.messages))[1].meaning))
    return anchors


def _answers(messages: Chain) -> Iterator[tuple[Chain, Block]]:
    """From the latest back: what each assistant turn answered, and that turn's last block."""
    while (asked := messages.answered).depth:
        while messages.block.role != "assistant":
            messages = messages.parent
        yield asked, messages.block
        messages = asked


def are_siblings(call: Call, earlier: Call) -> bool:
    """Whether their earlier turns are examples: as many in each, and not the other's question."""
    mine, theirs = call.messages, earlier.messages
    if mine.turns != theirs.turns or mine.turns < 2 or mine.asked is not mine:
        return False
    said = {block.meaning for block in (earlier.reply.blocks if earlier.reply else ())}
    return not any(b.meaning in said or _resembles(b, theirs.block) for b in mine)


def _is_distinct(block: Block) -> bool:
    # Where a format gives tool calls no id, the reference is only the name of the tool.
    return block.ref not in ("", block.name) or block.length >= DISTINCT_LENGTH


def _resembles(kept: Block, sent: Block) -> bool:
    if kept.ref or sent.ref:
        return kept.ref == sent.ref
    return kept.length > 0 and (kept.text in sent.text or sent.text in kept.text)


class _Finder:
    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._continued: set[int] = set()
        # Only what some call looks for is indexed, so that one-off calls cost no memory.
        self._ends: dict[tuple[str, int], list[int]] = {}
        self._anchors: dict[str, dict[Anchor, list[int]]] = {}  # of the sessions that need them
        visited = {EMPTY}
        for call in calls:
            asked = call.messages.answered
            while asked not in visited:
                visited.add(asked)
                self._ends.setdefault(("", asked.digest), [])
                asked = asked.answered

    def add(self, number: int, call: Call) -> int | None:
        previous = self._find(number, call) if call.messages.answered.depth else None
        if previous is not None:
            self._continued.add(previous)
        if ("", call.messages.digest) in self._ends and not call.rejected:
            self._ends.setdefault((call.session, call.messages.digest), []).append(number)
        return previous

    def _find(self, number: int, call: Call) -> int | None:
        answers = _answers(call.messages)
        # An edit leaves an older call as an exact prefix, so anchors come before older calls.
        found = self._extended(call, *next(answers))
        if found is None or found in self._continued:
            edited = self._edited(number, call)
            found = found if edited is None else edited
        if found is None:
            extended = (self._extended(call, *answer) for answer in answers)
            found = next((older for older in extended if older is not None), None)
        return found

    def _extended(self, call: Call, asked: Chain, answer: Block) -> int | None:
        """The call whose whole history is `asked`; of several, the likeliest."""
        candidates = self._ends.get((call.session, asked.digest))
        if not candidates or len(candidates) == 1:
            return candidates[0] if candidates else None

        def likelihood(number: int) -> tuple[bool, ...]:
            other = self._calls[number]
            reply = other.reply.blocks if other.reply else ()
            answered = bool(reply) and reply[-1].meaning == answer.meaning
            same_head = other.system.digest == call.system.digest
            return answered, same_head, other.model == call.model, number not in self._continued

        best = max(islice(reversed(candidates), MAX_CANDIDATES), key=likelihood)
        if len(candidates) > MAX_CANDIDATES:
            del candidates[candidates.index(best, -MAX_CANDIDATES)]
        return best

    def _edited(self, number: int, call: Call) -> int | None:
        """The call whose latest exchange is here too, though what precedes it has changed."""
        for anchor in sought_by(call):
            offers = self._offers(call.session)[anchor]
            if not (at := bisect_left(offers, number)) or offers[at - 1] in self._continued:
                continue
            if anchor[0] != "earlier answer":
                return offers[at - 1]
            kept = call.messages.answered.block
            sent = self._calls[offers[at - 1]].messages.back()
            latest = takewhile(lambda link: link.block.role != "assistant", sent)
            if any(_resembles(kept, link.block) for link in latest):
                return offers[at - 1]
        return None

    def _offers(self, session: str) -> dict[Anchor, list[int]]:
        """For each anchor that the session's calls seek, those of them that offer it."""
        if session not in self._anchors:
            own = [(number, self._calls[number]) for number in self._by_session[session]]
            offers = self._anchors[session] = {a: [] for _, call in own for a in sought_by(call)}
            for number, call in own:
                for anchor in offered_by(call) if call.messages.depth and not call.rejected else ():
                    if anchor in offers:
                        offers[anchor].append(number)
        return self._anchors[session]

    @cached_property
    def _by_session(self) -> dict[str, list[int]]:
        return grouped(range(len(self._calls)), lambda number: self._calls[number].session)
