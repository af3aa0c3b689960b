"""Tells the fixed text of a prompt from what is filled in on each call."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

from ctxaudit.assembly.sentences import pieces
from ctxaudit.assembly.sessions import answered
from ctxaudit.assembly.volatile import volatile
from ctxaudit.trace import Block, Call, Chain, Kind, Span

# A mere majority would take in popular passages, and the older notes of a growing memory.
FIXED_SHARE = 0.85
# Less fixed text than this, between or after fillings, is their labels and stays with them.
LABEL_LENGTH = 80
TAIL_TOKENS = 64
# A user's turn shorter than this holds no template worth caching.
TURN_TOKENS = 256
# Nor does a lone one longer than this: it is a document.
PASTED_TOKENS = 200_000

_LABEL = re.compile(r"(#+ .*|<[\w -]+>|.{1,60}:)\s*")
_CLOCK = re.compile(r"\d:\d\d(?P<seconds>:\d\d)?")
_CLOSING_TAG = re.compile(r"\s*</[\w-]+>\s*")


class Run(NamedTuple):
    """A stretch of one block that is all fixed text or all filling."""

    link: Chain
    span: Span
    fixed: bool

    @property
    def tokens(self) -> int:
        block = self.link.block
        return block.tokens_in(self.span) if block.length else block.tokens


class Shape(NamedTuple):
    """A system prompt or a user's turn, as runs."""

    body: Sequence[Run] = ()  # up to the end of the last fixed text of any size
    tail: Sequence[Run] = ()

    @property
    def fillings(self) -> list[Run]:
        """The ones that have fixed text behind them."""
        return [run for run in self.body if not run.fixed]

    @property
    def filled(self) -> list[Run]:
        """Every filling, those at the end included."""
        return [run for run in (*self.body, *self.tail) if not run.fixed]

    @property
    def is_filled(self) -> bool:
        return bool(self.filled)

    @property
    def fixed_tokens(self) -> int:
        return sum(run.tokens for run in self.body if run.fixed)

    @property
    def lead(self) -> list[Run]:
        """The fixed text that comes before any filling."""
        filled = (index for index, run in enumerate(self.body) if not run.fixed)
        return list(self.body[: next(filled, len(self.body))])

    @property
    def lead_tokens(self) -> int:
        return sum(run.tokens for run in self.lead)


class Template:
    """Text is fixed when nearly all of the distinct versions have it.

    One call shows no versions, so there a clock or a request id is taken to be filled in.
    """

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._shapes: dict[tuple[bool, Chain], Shape] = {}
        self._orders: dict[int, Chain] = {}

    def system(self, call: Call) -> Shape:
        key = True, call.system
        if key not in self._shapes:
            self._shapes[key] = self._system.shape(call.system.since(0))
        return self._shapes[key]

    def turn(self, call: Call) -> Shape:
        """Of the user's turn that opens a conversation."""
        key = False, call.messages.asked
        if key not in self._shapes:
            if not _opens_at_length(call) or not self._turn.has_fixed_text:
                return Shape()
            self._shapes[key] = self._turn.shape(call.messages.user_turn())
        return self._shapes[key]

    def in_usual_order(self, system: Chain) -> Chain:
        """The first system prompt asked about that has the same sentences, in whatever order."""
        key = hash(tuple(sorted(piece.strip() for block in system for piece in _pieces(block))))
        return self._orders.setdefault(key, system)

    @cached_property
    def is_snapshot(self) -> bool:
        """One call, or calls with one system prompt made too quickly for its clock to tick."""
        calls = self._calls
        if len(calls) < 2 or calls[0].time is None or calls[-1].time is None:
            return len(calls) == 1
        seconds = calls[-1].time - calls[0].time
        if seconds >= 60 or any(call.system.digest != calls[0].system.digest for call in calls):
            return False
        clock = _CLOCK.search("\n".join(block.text for block in calls[0].system))
        return clock is not None and (seconds < 1 or not clock["seconds"])

    @cached_property
    def _system(self) -> "_Versions":
        versions = {call.system.digest: call.system for call in self._calls}
        return _Versions([chain.since(0) for chain in versions.values()], self.is_snapshot)

    @cached_property
    def _turn(self) -> "_Versions":
        openers = filter(_opens_at_length, self._calls)
        versions = {call.messages.asked.digest: call.messages for call in openers}
        alone = len(self._calls) == 1
        # Under a system prompt, one call's message is as likely to be pasted text as a template.
        first = self._calls[0]
        could_be = first.system.tokens < TURN_TOKENS and first.messages.tokens < PASTED_TOKENS
        is_template = could_be if alone else len(versions) > 1
        versions = versions if is_template else {}
        return _Versions([messages.user_turn() for messages in versions.values()], alone)


def _opens_at_length(call: Call) -> bool:
    messages = call.messages
    is_long = messages.asked.tokens - messages.turn.tokens >= TURN_TOKENS
    return is_long and (call.previous is None or not answered(messages))


def _pieces(block: Block) -> list[str]:
    return pieces(block) if block.kind is Kind.TEXT and block.length else [f"\0{block.digest}"]


class _Versions:
    def __init__(self, versions: Sequence[Sequence[Chain]], alone: bool) -> None:
        seen: Counter[int] = Counter()
        for links in versions:
            seen.update({hash(piece.strip()) for link in links for piece in _pieces(link.block)})
        enough = FIXED_SHARE * len(versions)
        self._fixed = {piece for piece, count in seen.items() if count >= enough}
        self._alone = alone
        sample = versions[: 1 + len(versions) // 2][:3]
        self.has_fixed_text = any(self.shape(links).body for links in sample)

    def shape(self, links: Iterable[Chain]) -> Shape:
        runs = [run for link in links for run in self._runs(link)]
        end, behind = len(runs), 0
        while end and (not runs[end - 1].fixed or behind + runs[end - 1].tokens < TAIL_TOKENS):
            end -= 1
            behind += runs[end].tokens if runs[end].fixed else 0
        if all(run.fixed for run in runs[end:]) and end:
            end = len(runs)
        return Shape(runs[:end], runs[end:])

    def _runs(self, link: Chain) -> list[Run]:
        texts = _pieces(link.block)
        fixed = [hash(text.strip()) in self._fixed for text in texts]
        if self._alone:
            fixed = [not is_volatile for is_volatile in volatile(texts)]
        if len(texts) == 1 or all(fixed):
            return [Run(link, Span(0, link.block.length), all(fixed))]
        offsets = [0, *accumulate(map(len, texts))]
        _claim_labels(texts, offsets, fixed)
        return [
            Run(link, Span(offsets[start], offsets[end]), fixed[start])
            for start, end in _stretches(fixed)
        ]


def _stretches(flags: Sequence[bool]) -> list[tuple[int, int]]:
    ends = list(accumulate(len(list(equal)) for _, equal in groupby(flags)))
    return list(zip([0, *ends], ends, strict=False))


def _claim_labels(texts: Sequence[str], offsets: Sequence[int], fixed: list[bool]) -> None:
    """A filling's heading and tags belong to it."""
    for start, end in [(start, end) for start, end in _stretches(fixed) if fixed[start]]:
        follows, precedes = start > 0, end < len(texts)
        if follows and precedes and offsets[end] - offsets[start] < LABEL_LENGTH:
            fixed[start:end] = [False] * (end - start)
        if follows and _CLOSING_TAG.fullmatch(texts[start]):
            fixed[start] = False
        if precedes and _LABEL.fullmatch(texts[end - 1]):
            fixed[end - 1] = False
