"""What a coding agent sends before its user has said anything."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from statistics import median_low
from typing import NamedTuple

from ctxaudit.analysis.hits import HitFacts
from ctxaudit.catalog import Catalog, profile_of
from ctxaudit.trace import Call, Gap, Kind, grouped

RECENT = 5  # sessions, on either side of a jump
FEWEST = 2


class StartFacts(HitFacts):
    start: int  # tokens, at the median of the latest sessions
    before: int | None  # the same before it jumped
    day: str | None  # on which it jumped
    upgraded: bool  # the agent's version changed on that day too


class SessionStart(NamedTuple):
    call: Call
    tokens: int


def session_starts(calls: Sequence[Call], catalog: Catalog) -> Iterator[list[SessionStart]]:
    """For each project, those of its latest model, and of those that it took over from.

    These must count alike: tokenizers differ more than most jumps do.
    """
    firsts = (call for call in calls if call.previous is None and _begins_afresh(call))
    for own in grouped(firsts, lambda call: call.project).values():
        model, tokenizer = own[-1].model, catalog.of(own[-1]).tokenizer
        earlier = own[: [call.model for call in own].index(model)]
        alike = [call for call in earlier if tokenizer and catalog.of(call).tokenizer == tokenizer]
        alike += (call for call in own if call.model == model)
        yield [SessionStart(call, _size(call)) for call in alike]


def start_size(first: Call) -> int:
    """Of a session, by the first of its calls in the log."""
    head = first.prefix_size(first.tools.tokens + first.system.tokens)
    return max(head, _size(first)) if _begins_afresh(first) else head


def _begins_afresh(call: Call) -> bool:
    if call.gaps & {Gap.PROMPT, Gap.CONTENT} or call.rejected or not call.messages.turns:
        return False
    return not (call.messages.turn.turns or any(b.role == "assistant" for b in call.messages))


def _size(call: Call) -> int:
    """The system prompt, the tools, and the instructions that the agent adds to the messages."""
    injects = profile_of(call).injects
    added = (
        block.tokens
        for block in call.messages
        if block.role == "system" or (block.kind is Kind.TEXT and block.text.startswith(injects))
    )
    if call.messages.tally.unseen or not call.usage:  # an image would pass for part of the start
        return 0
    return call.prefix_size(call.tools.tokens + call.system.tokens + sum(added))


def start_facts(starts: Sequence[SessionStart], jump: int) -> StartFacts | None:
    """With the latest day on which it rose by `jump` tokens, if it has not come down since."""
    starts = [start for start in starts if start.tokens]
    if not starts:
        return None
    by_model = list(grouped(starts, lambda start: start.call.model).values())[::-1]
    now = median_low([start.tokens for start in by_model[0][-RECENT:]])
    jumps = (facts for own in by_model for facts in _jumps(own, now, jump))
    return next(jumps, StartFacts(now, None, None, False))


def _jumps(starts: Sequence[SessionStart], now: int, jump: int) -> Iterator[StartFacts]:
    """Of one model, the latest first."""
    sizes = [start.tokens for start in starts]
    for at in reversed(range(FEWEST, len(starts) - FEWEST + 1)):
        before = median_low(sizes[max(0, at - RECENT) : at])
        after = min(now, sizes[at], median_low(sizes[at : at + RECENT]))
        if sizes[at - 1] < before + jump <= after:
            day = str(datetime.fromtimestamp(starts[at].call.time or 0, UTC).date())
            yield StartFacts(now, before, day, _version(starts[at - 1]) != _version(starts[at]))


def _version(start: SessionStart) -> list[str]:
    return [value for name, value in start.call.fields if name.endswith("version")]
