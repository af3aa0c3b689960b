"""How conversations grow, and which of them nothing trims."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Literal

from ctxaudit.analysis.history.cuts import cuts_in, is_summary
from ctxaudit.analysis.history.flattened import written_turns
from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.hits import HitFacts
from ctxaudit.analysis.log import Log
from ctxaudit.replay import dollars
from ctxaudit.trace import Call, Chain, by_session

# Where an application cuts history at some size, a session this much larger has escaped that.
SLACK = 1.5
SUMMARY_TOKENS = 30  # at the least
STARVED = 0.2  # retrieved text's share of the input

Unit = Literal["turn", "step"]


class GrowthFacts(HitFacts):
    sessions: int  # how many; the other facts are of the largest
    unit: Unit  # a step in an agent's loop
    stored: bool  # whether the server holds the history
    length: int  # in that unit
    growth: int  # the tokens that each adds
    input: int
    share: float  # of the input that is history
    curve: list[tuple[int, int, float | None]]  # a few lengths, with input and dollars so far
    overflows: int | None  # the length at which it fills the window
    starves: int | None  # the length at which it crowds out retrieved text
    costs_more: int | None  # the length at which a token's price rises


def history_share(call: Call) -> float | None:
    """Earlier turns, their tool results and this turn's own replies, as a share of the input."""
    messages = call.messages
    has_history = messages.turn.depth or messages.depth > messages.asked.depth
    if not (has_history and (size := call.input_tokens)):
        return None
    return (call.zones.history + messages.turn.tally.results * call.counted.scale) / size


def messages_size(call: Call) -> int:
    return call.scaled(call.messages.tokens)


def untrimmed(calls: Sequence[Call], log: Log) -> list[Call]:
    """The largest call of each session that has outgrown any bound that the others show."""
    sessions = by_session(call for call in calls if call.messages.items > 2)
    peaks = [max(run, key=messages_size) for run in sessions.values()]
    trimmed = {cut.after.session for cut in cuts_in(calls if peaks else [], log).values()}
    trimmed |= {name for name, run in sessions.items() if _moves_to_system(run)}
    bounded = [call for call in peaks if call.session in trimmed or _is_resumed(call)]
    bound = SLACK * max(map(messages_size, bounded), default=0)
    return [call for call in peaks if messages_size(call) > bound and not call.options.server_edits]


def fills_window(call: Call, turns: int, log: Log) -> bool:
    """Whether it is past half of the window, and steady growth fills it in that many turns."""
    window = log.catalog.window(call)
    if not window or call.input_tokens < window / 2:
        return False
    _, added = _growth([call], log)
    # One huge message fills a window too, but that is not growth.
    is_steady = len(added) >= 3 and max(added) < messages_size(call) / 2 < sum(added)
    return is_steady and call.input_tokens + turns * fmean(added) > _room(call, window)


def growth_facts(run: Sequence[Call], sessions: int, log: Log) -> GrowthFacts:
    """Of a session's calls, up to its largest."""
    peak, (unit, added) = run[-1], _growth(run, log)
    length, growth, window = len(added) + 1, round(fmean(added or [0])), log.catalog.window(peak)

    def reaches(size: float | None) -> int | None:
        if not (size and growth):
            return None
        return max(1, length + int((size - peak.input_tokens) // growth) + 1)

    def point(end: int) -> tuple[int, int, float | None]:
        call, cost = run[end], dollars(log.replay.bill_of(run[: end + 1]).cost)
        steps = log.shared(Steps).latest(call.messages).number + 1
        turns = written_turns(call) if peak.messages.items == 1 else call.messages.turns
        return steps if unit == "step" else turns, call.input_tokens, cost

    return GrowthFacts(
        sessions=sessions,
        unit=unit,
        stored=bool(peak.continues),
        length=length,
        growth=growth,
        input=peak.input_tokens,
        share=history_share(peak) or sum(added) / peak.input_tokens,
        curve=list(map(point, sorted({0, (len(run) - 1) // 2, len(run) - 1}))),
        overflows=reaches(window and _room(peak, window)),
        starves=reaches(peak.zones.retrieved / STARVED),
        costs_more=reaches(log.catalog.of(peak).price_step),
    )


def _growth(run: Sequence[Call], log: Log) -> tuple[Unit, list[float]]:
    """The unit that a session is measured in, and the tokens that each one added."""
    call, messages = run[-1], run[-1].messages
    if messages.items == 1:
        first, turns = next(c for c in run if c.messages.items == 1), written_turns(call)
        each = (messages_size(call) - messages_size(first)) / (turns - written_turns(first))
        return "turn", [each] * (turns - 1)
    steps = [step.start for step in log.shared(Steps).back(messages)]
    is_loop = len(steps) >= 3 * messages.turns
    ends = [messages, *steps] if is_loop else list(_turn_starts(messages))
    added = [(a.tokens - b.tokens) * call.counted.scale for a, b in pairwise(ends)]
    return "step" if is_loop else "turn", added


def _room(call: Call, window: int) -> int:
    return window - min(call.options.output_limit or 0, window // 4)


def _turn_starts(messages: Chain) -> Iterator[Chain]:
    while messages.turns:
        messages = messages.turn
        yield messages


def _moves_to_system(calls: list[Call]) -> bool:
    """Whether history ever gives way to a change in the system text, as to a summary there."""
    return any(
        2 * later.messages.items < earlier.messages.items
        and later.system.tokens > earlier.system.tokens + SUMMARY_TOKENS
        for earlier, later in pairwise(calls)
    )


def _is_resumed(call: Call) -> bool:
    """Whether it opens with a summary of an earlier part that the log does not tie it to."""
    first = call.messages.cut(1).block
    return is_summary(first) or (call.system.depth > 1 and is_summary(call.system.block))
