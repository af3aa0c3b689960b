"""Calls that read a conversation again after each of its turns, to write a title or the like."""

import json
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.layout.spans import both_ends
from ctxaudit.trace import Call, Kind, by_session, grouped, links_of

MIN_TURNS = 3  # of one conversation, each with a side call
MOST_TURNS = 0.6
NEARBY = 50  # turns of any conversation, among which the one that a call quotes is looked for
SAMPLE = 12  # calls, by which a prompt is judged before all of its calls are
TITLE_TOKENS = 30
_ENDS, _ORDER = 300, 16  # characters at the ends of a text: that hold an order, and that tell it
_QUOTABLE = re.compile(r'[^\n"\\]{12,48}')
# Words are the last evidence, for the cases that the calls themselves leave open.
_TITLE = re.compile(
    r"title|t[i\xed]tulo|titre|titel|titolo|\u6807\u9898|\u30bf\u30a4\u30c8\u30eb|\uc81c\ubaa9"
    r"|\u0437\u0430\u0433\u043e\u043b\u043e\u0432",
    re.IGNORECASE,
)
_DIGEST = re.compile(
    r"summar|profile?|perfil|r[e\xe9]sum|zusammenfass|\u6458\u8981|\u603b\u7ed3|\u8981\u7d04", re.I
)
_GUARD = re.compile(r"moderat|unsafe|violat|guard|toxic|harmful|jailbreak", re.IGNORECASE)
_VERDICT = re.compile(r'\W*(?:[A-Z]{4,}\b|\d|[a-zA-Z]+\W*$)|.*?": ?(?:true|false|\d)', re.DOTALL)
_QUESTION = re.compile(r"[?\uff1f\u061f]")


class SideCall(NamedTuple):
    call: Call
    turn: Call  # the latest of the conversation that it quotes


class _Turns:
    """The calls whose answer a conversation kept and went on from."""

    def __init__(self, log: Log) -> None:
        links = links_of(call.messages for call in log.trace.calls if call.messages.turns > 1)
        kept = {link.block.digest for link in links if link.block.role == "assistant"}
        answered = filter(_has_answer, log.trace.calls) if kept else ()
        self.calls = [c for c in answered if c.reply and c.reply.blocks[-1].digest in kept]
        self.numbers = [call.number for call in self.calls]
        self.sessions = by_session(self.calls)

    def quoted_by(self, call: Call) -> Call | None:
        end, text = bisect(self.numbers, call.number), _text(call)
        nearby = self.calls[max(0, end - NEARBY) : end][::-1]
        found = (
            turn for said in (_answer, _question) for turn in nearby if _quotes(text, said(turn))
        )
        return next(found, None)

    def beside(self, turn: Call, offset: int) -> Call | None:
        turns = self.sessions[turn.session]
        index = bisect(turns, turn.number, key=lambda call: call.number) - 1 + offset
        return turns[index] if 0 <= index < len(turns) else None


def repeated_side_calls(log: Log) -> dict[str, list[list[SideCall]]]:
    """By prompt: for each conversation that it takes part in, the calls that follow most turns."""
    if log.survey.most_messages < 2:
        return {}
    turns, found = _Turns(log), defaultdict(list)
    for calls in _jobs(log, turns) if turns.calls else ():
        sample = _linked(calls[:: 1 + len(calls) // SAMPLE], turns)
        if len(sample) < 2 or not _could_wait(sample, turns):
            continue
        for session, run in grouped(_linked(calls, turns), lambda side: side.turn.session).items():
            followed = len({side.turn.number for side in run})
            if len(run) >= MIN_TURNS and followed >= max(
                2, MOST_TURNS * len(turns.sessions[session])
            ):
                for prompt in {side.call.prompt for side in run}:
                    found[prompt].append(run)
    return dict(found)


def cost_share(log: Log) -> float | None:
    """Of the bill, for all prompts: calls with a short order may form one for each conversation."""
    runs = (run for runs in log.derived(repeated_side_calls).values() for run in runs)
    again = {side.call.number: side.call for run in runs for side in run[1:]}
    cost, whole = log.replay.bill_of(list(again.values())).cost, log.replay.bill.cost
    return cost / whole if cost and whole else None


def are_titles(runs: Sequence[Sequence[SideCall]]) -> bool:
    sizes = [side.call.reply.tokens for run in runs for side in run if side.call.reply]
    return median(sizes or [0]) <= TITLE_TOKENS


def _jobs(log: Log, turns: _Turns) -> list[list[Call]]:
    """Calls that do one job, and whose answers no conversation keeps."""
    kept, chats = set(turns.numbers), {call.prompt for call in turns.calls}
    unkept = [call for call in log.trace.calls if call.number not in kept and _has_answer(call)]
    # Nothing keeps a conversation's last answer either, but its question is new.
    asked = Counter(call.messages.block.digest for call in unkept)
    calls = [
        call
        for call in unkept
        if call.prompt not in chats
        or call.messages.items == 1
        or asked[call.messages.block.digest] >= MIN_TURNS
    ]
    # A short order beside a long transcript is too little for a prompt to be known by.
    ends = {call.number: _ends(call.messages.block.text) for call in calls if not call.system}
    usual = Counter(end for each in ends.values() for end in each)
    jobs = grouped(calls, lambda c: max(ends.get(c.number, [c.prompt]), key=usual.__getitem__))
    return [job for job in jobs.values() if len(job) >= MIN_TURNS]


def _ends(text: str) -> list[str]:
    return [text[:_ORDER], text[-_ORDER:]]


def _linked(calls: Sequence[Call], turns: _Turns) -> list[SideCall]:
    return [SideCall(call, turn) for call in calls if (turn := turns.quoted_by(call))]


def _could_wait(sample: Sequence[SideCall], turns: _Turns) -> bool:
    """Not a guard, a rewritten query or anything else that each turn needs afresh."""

    def mostly(test: Callable[[Call], object], share: float = 0.5) -> bool:
        return sum(bool(test(side.call)) for side in sample) > share * len(sample)

    def often(offset: int, test: Callable[[Call, Call], bool]) -> bool:
        pairs = [(call, other) for call, turn in sample if (other := turns.beside(turn, offset))]
        return 2 * sum(test(*pair) for pair in pairs) > len(pairs)

    if mostly(lambda c: _QUESTION.search(_answer(c)) or _GUARD.search(_orders(c)), 0.8):
        return False
    if mostly(lambda call: _TITLE.search(_orders(call)), 0.8) and are_titles([sample]):
        return True
    rereads = often(-1, lambda c, turn: c.messages.turns > 2 or _quotes(_text(c), _question(turn)))
    is_early = often(1, lambda call, turn: _quotes(_text(call), _question(turn)))
    if not rereads or is_early:
        return False
    if mostly(lambda call: _DIGEST.search(_orders(call)), 0.8):
        return True
    is_used = often(1, lambda call, turn: _quotes(_text(turn), _answer(call)))
    sessions = Counter(line for line, _ in {(_verdict(c), turn.session) for c, turn in sample})
    is_verdict = mostly(lambda c: _VERDICT.match(_answer(c)) or sessions[_verdict(c)] > 1)
    return not (is_used or is_verdict)


def _has_answer(call: Call) -> bool:
    blocks = call.reply.blocks if call.reply and call.messages else ()
    return bool(blocks) and (blocks[-1].kind is Kind.TEXT or call.options.tool_choice != "auto")


def _answer(call: Call) -> str:
    return call.reply.blocks[-1].text if call.reply else ""


def _verdict(call: Call) -> str:
    return _answer(call).partition("\n")[0]


def _question(call: Call) -> str:
    return call.messages.asked.block.text if call.messages.asked else ""


def _text(call: Call) -> str:
    links = [*islice(call.system.back(), 2), *islice(call.messages.back(), 4)]
    return "\n".join(link.block.text for link in links)


def _orders(call: Call) -> str:
    chains = call.system, call.messages
    return "\n".join(both_ends(chain.block.text, _ENDS) for chain in chains if chain)


def _quotes(text: str, said: str) -> bool:
    """By a piece from near the start, past any greeting, since a long message may be cut."""
    piece = _QUOTABLE.search(said, min(24, len(said) // 4))
    return bool(piece and (piece[0] in text or json.dumps(piece[0])[1:-1] in text))
