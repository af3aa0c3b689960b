"""Histories that are not the conversation as it went."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from ctxaudit.analysis.hits import Hit, HitFacts, Place
from ctxaudit.analysis.log import Log
from ctxaudit.assembly.sessions import DISTINCT_LENGTH
from ctxaudit.trace import Call, Chain, Gap, Kind

LATEST = 12  # blocks at the end of a history, where a habit shows
_SHORTEST_DOUBLE = 12  # characters; people do say "ok" twice


class GarbledFacts(HitFacts):
    fault: str  # reversed, no request or doubled
    role: str  # of the message that shows it


class Garbling:
    """Of some calls of one prompt."""

    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self._calls, self._log = calls, log

    def of(self, call: Call) -> Hit[GarbledFacts] | None:
        if call.messages.depth < 2 or call.rejected or Gap.CONTENT in call.gaps:
            return None
        return self._without_request(call) or self._reversed(call) or _doubled(call)

    def _without_request(self, call: Call) -> Hit[GarbledFacts] | None:
        """It once held the user's words. Nothing has come in their place, such as a summary."""
        if call.messages.turns or not (whole := self._last_whole.get(call.number)):
            return None
        if any(
            b.role != "tool" and b.role != "assistant" and not b.observed for b in call.messages
        ):
            return None
        asked, first = whole.messages.asked, call.messages.cut(1)
        places = (
            Place(call, "messages", first, note="the history now begins here"),
            Place(whole, "messages", asked, note="the request, as it was last sent"),
        )
        return Hit(call, call.input_tokens, places, GarbledFacts("no request", "user"))

    @cached_property
    def _last_whole(self) -> dict[int, Call]:
        """For each call with no turn of the user, the last of its conversation that had one."""
        found: dict[int, Call] = {}
        for call in self._calls:
            before = self._log.previous(call)
            if call.messages.turns or not before or call.system.digest != before.system.digest:
                continue
            whole = before if before.messages.turns else found.get(before.number)
            if whole and call.messages.cut(1).block.meaning in (b.meaning for b in before.messages):
                found[call.number] = whole
        return found

    def _reversed(self, call: Call) -> Hit[GarbledFacts] | None:
        """An answer stands before one that the model had already given when it wrote it."""
        before = self._log.previous(call)
        if before and call.messages.cut(before.messages.depth).digest == before.messages.digest:
            return None
        answers = list(islice(_latest_answers(call.messages), 2))
        if len(answers) < 2:
            return None
        last, earlier = answers
        wrote, other = (self._authors.get(link.block.meaning) for link in (earlier, last))
        if not (wrote and other and other.number < wrote.number < call.number):
            return None
        known = {block.meaning for block in wrote.messages}
        if last.block.meaning not in known or earlier.block.meaning in known:
            return None
        if sum(block.meaning == last.block.meaning for block in call.messages) > 1:
            return None  # the model said it again
        places = (
            Place(call, "messages", earlier, note="this answer was written later"),
            Place(call, "messages", last, note="than this one"),
        )
        return Hit(call, call.input_tokens, places, GarbledFacts("reversed", "assistant"))

    @cached_property
    def _authors(self) -> dict[int, Call | None]:
        """By an answer's meaning, the call that gave it. None where several did."""
        authors: dict[int, Call | None] = {}
        for call in self._calls:
            for block in call.reply.blocks if call.reply else ():
                authors[block.meaning] = None if block.meaning in authors else call
        return authors


def _latest_answers(messages: Chain) -> Iterator[Chain]:
    for link in islice(messages.back(), LATEST):
        block = link.block
        if (
            block.role == "assistant"
            and block.kind is Kind.TEXT
            and block.length >= DISTINCT_LENGTH
        ):
            yield link


def _doubled(call: Call) -> Hit[GarbledFacts] | None:
    for link in islice(call.messages.back(), min(LATEST, call.messages.depth - 1)):
        block, before = link.block, link.parent.block
        is_copy = block.meaning == before.meaning and block.role == before.role
        is_said = block.kind is Kind.TEXT and not link.is_result
        if is_copy and is_said and block.length >= _SHORTEST_DOUBLE:
            places = (
                Place(call, "messages", link, note="the same again"),
                Place(call, "messages", link.parent, note="first sent here"),
            )
            return Hit(call, call.scaled(block.tokens), places, GarbledFacts("doubled", block.role))
    return None
