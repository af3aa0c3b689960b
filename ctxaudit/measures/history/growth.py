"""How conversations grow."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any

from ctxaudit.analysis.history.cuts import cuts_in, is_summary
from ctxaudit.analysis.history.examples import Examples
from ctxaudit.analysis.history.flattened import growing_transcripts, written_turns
from ctxaudit.analysis.history.steps import Steps
from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import NotShown
from ctxaudit.measures.group import Shown
from ctxaudit.replay import dollars
from ctxaudit.trace import Call, Chain, by_session

# Where an application cuts history at some size, a session this much larger has escaped that.
SLACK = 1.5
MANY_STEPS = 20
SUMMARY_TOKENS = 30  # at the least
STARVED = 0.2  # retrieved text's share of the input


def history_share(call: Call) -> float | None:
    """Earlier turns, their tool results and this turn's own replies, as a share of the input."""
    messages = call.messages
    if not (messages.turn or messages.depth > messages.asked.depth) or not call.input_tokens:
        return None
    return (
        call.zones.history + messages.turn.tally.results * call.counted.scale
    ) / call.input_tokens


class History(Shown):
    """Earlier turns and steps.

    The hits of `long`, `flattened`, `large` and `filling` are the calls of sessions that nothing
    trims. Their facts are `sessions` and, of the largest: `unit` (turn, or step in an agent's
    loop), `length` and `growth` in that unit, `input`, `share`, `curve` (a few lengths, each with
    its input and the dollars so far), `stored` (whether the server holds it), and the length at
    which it `overflows`, `starves` retrieval and `costs_more` a token (or none).
    """

    @cached_property
    def share(self) -> float:
        """The largest share of a call's input that is history."""
        return max(history_share(call) or 0.0 for call in self._shown)

    @cached_property
    def binds_thinking(self) -> bool:
        """Whether it holds signed thinking that the model rejects once earlier messages change."""
        return any(c.messages.tally.signed and self._model(c).binds_thinking for c in self._calls)

    def long(self, turns: int, share: float, tokens: int = 0) -> Hits:
        """Sessions of over that many turns, with history over that share and size. The turns
        that a session starts with do not count where they recur in others, where the system prompt
        calls them examples, or where sessions that never grow pile up at one length.
        """
        return self._sessions(
            call
            for call in self._untrimmed
            if call.messages.turns > turns
            and call.messages.turn.tokens * call.counted.scale > tokens
            and (history_share(call) or 0) > share
            and call.messages.turns - self._examples.turns(call.session) > turns
        )

    def flattened(self, turns: int, share: float, tokens: int = 0) -> Hits:
        """Named sessions that write over that many turns into one message, each after `Human:` or
        `User:`, and were seen to grow by over that share of the input and that size.
        """
        return self._sessions(
            last
            for first, last in self._transcripts.values()
            if _size(last) - _size(first) > max(tokens, share * last.input_tokens)
            and written_turns(last) > turns
        )

    def large(self, tokens: int) -> Hits:
        """Sessions whose messages have grown past that size over at least 20 steps."""
        return self._sessions(
            call
            for call in self._untrimmed
            if call.messages.tokens * call.counted.scale > tokens
            and self._steps.latest(call.messages).number >= MANY_STEPS
        )

    def filling(self, turns: int) -> Hits:
        """Sessions past half of the window whose steady growth fills it within that many turns."""
        if not any(map(self._log.catalog.window, self._shown)):
            raise NotShown("the model's window")
        return self._sessions(call for call in self._untrimmed if self._fills(call, turns))

    def _fills(self, call: Call, turns: int) -> bool:
        window = self._log.catalog.window(call)
        if not window or call.input_tokens < window / 2:
            return False
        _, added = self._growth(call)
        # One huge message fills a window too, but that is not growth.
        is_steady = len(added) >= 3 and max(added) < _size(call) / 2 < sum(added)
        return is_steady and call.input_tokens + turns * fmean(added) > self._room(call, window)

    @cached_property
    def _examples(self) -> Examples:
        return Examples(self._shown)

    @cached_property
    def _transcripts(self) -> dict[str, tuple[Call, Call]]:
        return growing_transcripts(self._shown)

    @cached_property
    def _steps(self) -> Steps:
        return Steps()

    @cached_property
    def _untrimmed(self) -> list[Call]:
        """The largest call of each session that has outgrown any bound that the others show."""
        sessions = by_session(call for call in self._shown if call.messages.items > 2)
        peaks = [max(calls, key=_size) for calls in sessions.values()]
        cuts = list(cuts_in(self._shown, self._log)) if peaks else []
        trimmed = {cut.after.session for cut in cuts}
        trimmed |= {name for name, calls in sessions.items() if _moves_to_system(calls)}
        bounded = [call for call in peaks if call.session in trimmed or _is_resumed(call)]
        bound = SLACK * max(map(_size, bounded), default=0)
        return [call for call in peaks if _size(call) > bound and not call.options.server_edits]

    def _sessions(self, found: Iterator[Call]) -> Hits:
        peaks = sorted((c for c in found if not self._examples.fill(c)), key=_size, reverse=True)
        if not peaks:
            return self._hits([])
        facts, places = self._facts(peaks[0]), (Place(peaks[0], "messages", peaks[0].messages),)
        facts["sessions"] = len(peaks)
        names = {peak.session for peak in peaks}
        calls = (call for call in self._shown if call.session in names)
        return self._hits(Hit(call, _size(call), places, facts) for call in calls)

    def _growth(self, call: Call) -> tuple[str, list[float]]:
        """The unit that a session is measured in, and the tokens that each one added."""
        messages = call.messages
        if messages.items == 1:
            first, turns = self._transcripts[call.session][0], written_turns(call)
            each = (_size(call) - _size(first)) / (turns - written_turns(first))
            return "turn", [each] * (turns - 1)
        steps = [step.start for step in self._steps.back(messages)]
        is_loop = len(steps) >= 3 * messages.turns
        ends = [messages, *steps] if is_loop else list(_turn_starts(messages))
        added = [(a.tokens - b.tokens) * call.counted.scale for a, b in pairwise(ends)]
        return "step" if is_loop else "turn", added

    @staticmethod
    def _room(call: Call, window: int) -> int:
        return window - min(call.options.output_limit or 0, window // 4)

    def _facts(self, peak: Call) -> dict[str, Any]:
        unit, added = self._growth(peak)
        length, growth = len(added) + 1, round(fmean(added or [0]))

        def reaches(size: float | None) -> int | None:
            if not (size and growth):
                return None
            return max(1, length + int((size - peak.input_tokens) // growth) + 1)

        def point(end: int) -> tuple[int, int, float | None]:
            call, cost = calls[end], dollars(self._log.replay.bill_of(calls[: end + 1]).cost)
            steps = self._steps.latest(call.messages).number + 1
            turns = written_turns(call) if peak.messages.items == 1 else call.messages.turns
            return steps if unit == "step" else turns, call.input_tokens, cost

        calls = [c for c in self._shown if c.session == peak.session and c.number <= peak.number]
        picked = sorted({0, (len(calls) - 1) // 2, len(calls) - 1})
        window, retrieved = self._log.catalog.window(peak), peak.zones.retrieved
        return {
            "unit": unit,
            "stored": bool(peak.continues),
            "length": length,
            "growth": growth,
            "input": peak.input_tokens,
            "share": history_share(peak) or sum(added) / peak.input_tokens,
            "curve": list(map(point, picked)),
            "overflows": reaches(window and self._room(peak, window)),
            "starves": reaches(retrieved / STARVED),
            "costs_more": reaches(self._model(peak).price_step),
        }


def _size(call: Call) -> int:
    return call.scaled(call.messages.tokens)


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
