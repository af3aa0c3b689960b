"""A text as runs of fixed text and of filling."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from ctxaudit.trace import Chain, Span

# Less fixed text than this, between or after fillings, is their labels and stays with them.
LABEL_LENGTH = 80
TAIL_TOKENS = 64

_CUE = re.compile(r".{1,60}:\s*")
_LABEL = re.compile(rf"(#+ .*|<[\w -]+>|.{{1,60}} (follows|below)\.)\s*|{_CUE.pattern}")
_FENCE = re.compile(r"\s*([\"'`=~-])\1{2,}\w*\s*")
_CLOSING_TAG = re.compile(r"\s*</[\w-]+>\s*")


class Run(NamedTuple):
    """A part of one block that is all fixed text or all filling."""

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
    edition: int = 0  # tells apart the wordings of a prompt that was edited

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


def shape_of(runs: Sequence[Run], edition: int) -> Shape:
    end, behind = len(runs), 0
    while end and (not runs[end - 1].fixed or behind + runs[end - 1].tokens < TAIL_TOKENS):
        end -= 1
        behind += runs[end].tokens if runs[end].fixed else 0
    if all(run.fixed for run in runs[end:]) and end:
        end = len(runs)
    return Shape(runs[:end], runs[end:], edition)


def runs_of(link: Chain, texts: Sequence[str], fixed: list[bool]) -> list[Run]:
    """Given a block's pieces, and which of them are fixed."""
    if len(texts) == 1 or all(fixed):
        return [Run(link, Span(0, link.block.length), all(fixed))]
    offsets = [0, *accumulate(map(len, texts))]
    _claim_labels(texts, offsets, fixed)
    if link.block.role == "user" and _CUE.fullmatch(texts[-1]):
        fixed[-1] = False  # such as "Answer:", which has to stay last
    return [
        Run(link, Span(offsets[start], offsets[end]), fixed[start])
        for start, end in _equal_ranges(fixed)
    ]


def _equal_ranges(flags: Sequence[bool]) -> list[tuple[int, int]]:
    ends = list(accumulate(len(list(equal)) for _, equal in groupby(flags)))
    return list(zip([0, *ends], ends, strict=False))


def _claim_labels(texts: Sequence[str], offsets: Sequence[int], fixed: list[bool]) -> None:
    """A filling's heading, tags and fences belong to it."""
    is_fenced = False
    for start, end in [(start, end) for start, end in _equal_ranges(fixed) if fixed[start]]:
        follows, precedes = start > 0, end < len(texts)
        if follows and precedes and offsets[end] - offsets[start] < LABEL_LENGTH:
            fixed[start:end] = [False] * (end - start)
        if follows and (_FENCE if is_fenced else _CLOSING_TAG).fullmatch(texts[start]):
            fixed[start] = False
        if is_fenced := precedes and bool(_FENCE.fullmatch(texts[end - 1])):
            end -= 1
            fixed[end] = False
        if precedes and end > start and _LABEL.fullmatch(texts[end - 1]):
            fixed[end - 1] = False
