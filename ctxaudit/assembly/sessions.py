"""Finds, from shared history alone, which earlier call each call carries on."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from ctxaudit.trace import EMPTY, Block, Call, Chain

# Shorter texts ("OK", "continue") recur across conversations, so they identify none.
DISTINCT_LENGTH = 40
MAX_CANDIDATES = 64

Anchor = tuple[str, str, int]


def predecessors(calls: Sequence[Call]) -> list[int | None]:
    """For each call, the position of the one that it continues. Never across logged sessions."""
    finder = _Finder(calls)
    return [finder.add(number, call) for number, call in enumerate(calls)]


def anchors_of(call: Call) -> tuple[list[Anchor], list[Anchor]]:
    """Those by which it may continue an edited history, and those by which it may be continued."""
    return _Finder._sought(call), list(_Finder._offered(call))


def _may_continue(call: Call) -> bool:
    """It takes a question and a reply. Many logs hold nothing but one-off calls."""
    return call.messages.depth > 1


def _answers(messages: Chain) -> Iterator[tuple[Chain, Block]]:
    """From the latest back: what each assistant turn answered, and that turn's last block."""
    last = None
    for link in messages.back():
        if link.block.role == "assistant":
            last = last or link.block
        elif last:
            yield link, last
            last = None


def answered(messages: Chain) -> Chain:
    """What the latest reply answered: the messages of the call before."""
    return next((asked for asked, _ in _answers(messages)), EMPTY)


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
        self._anchors: dict[Anchor, int | None] = {}
        visited: set[Chain] = set()
        for call in filter(_may_continue, calls):
            for asked, _ in takewhile(lambda a: a[0] not in visited, _answers(call.messages)):
                visited.add(asked)
                self._ends.setdefault(("", asked.digest), [])
            self._anchors.update(dict.fromkeys(self._sought(call)))

    def add(self, number: int, call: Call) -> int | None:
        previous = self._find(call) if _may_continue(call) else None
        if previous is not None:
            self._continued.add(previous)
        if not call.messages.depth or call.rejected:
            return previous
        if ("", call.messages.digest) in self._ends:
            self._ends.setdefault((call.session, call.messages.digest), []).append(number)
        for anchor in self._offered(call) if self._anchors else ():
            if anchor in self._anchors:
                self._anchors[anchor] = number
        return previous

    def _find(self, call: Call) -> int | None:
        extended = (self._extended(call, *answer) for answer in _answers(call.messages))
        # An edit leaves an older call as an exact prefix, so anchors come before older calls.
        found = next(extended, None)
        if found is None or found in self._continued:
            edited = self._edited(call)
            found = found if edited is None else edited
        if found is None:
            found = next((number for number in extended if number is not None), None)
        return found

    def _extended(self, call: Call, asked: Chain, answer: Block) -> int | None:
        """The call whose whole history is `asked`; of several, the likeliest."""

        def likelihood(number: int) -> tuple[bool, ...]:
            other = self._calls[number]
            reply = other.reply.blocks if other.reply else ()
            answered = bool(reply) and reply[-1].meaning == answer.meaning
            same_head = other.system.digest == call.system.digest
            return answered, same_head, other.model == call.model, number not in self._continued

        candidates = self._ends.get((call.session, asked.digest))
        if not candidates:
            return None
        best = max(islice(reversed(candidates), MAX_CANDIDATES), key=likelihood)
        if len(candidates) > MAX_CANDIDATES:
            del candidates[candidates.index(best, -MAX_CANDIDATES)]
        return best

    def _edited(self, call: Call) -> int | None:
        """The call whose latest exchange is here too, though what precedes it has changed."""
        for anchor in self._sought(call):
            number = self._anchors[anchor]
            if number is None or number in self._continued:
                continue
            if anchor[0] != "earlier answer":
                return number
            kept = next(_answers(call.messages))[0].block
            sent = self._calls[number].messages.back()
            latest = takewhile(lambda link: link.block.role != "assistant", sent)
            if any(_resembles(kept, link.block) for link in latest):
                return number
        return None

    @staticmethod
    def _sought(call: Call) -> list[Anchor]:
        answers = list(islice(_answers(call.messages), 2))
        if not answers:
            return []
        blocks = {"reply": answers[0][1], "question": answers[0][0].block}
        if len(answers) > 1:
            blocks["earlier answer"] = answers[1][1]
        return [(k, call.session, b.meaning) for k, b in blocks.items() if _is_distinct(b)]

    @staticmethod
    def _offered(call: Call) -> Iterator[Anchor]:
        yield "question", call.session, call.messages.block.meaning
        if call.reply and call.reply.blocks:
            yield "reply", call.session, call.reply.blocks[-1].meaning
        for _, answer in islice(_answers(call.messages), 1):
            yield "earlier answer", call.session, answer.meaning
