"""How long a prompt can be before the model stops finding things in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product, takewhile
from random import Random
from statistics import fmean
from typing import NamedTuple

from ctxaudit.errors import UsageError
from ctxaudit.experiments.grading.matching import holds
from ctxaudit.experiments.lab import Lab
from ctxaudit.experiments.probes.needles import KINDS, needle
from ctxaudit.experiments.sending.answer import Answer, Fate
from ctxaudit.experiments.statistics import Interval, Observation, Summary
from ctxaudit.trace import Call, Chain, Kind, unvisited

DEPTHS = 0.0, 0.25, 0.5, 0.75, 1.0
SHORTEST, LEAST_LONGEST, MOST_LENGTHS = 1000, 8000, 6
KEPT_SHARE = 0.85  # of the score at the shortest length, which a longer one must keep
LEAST_BASE = 0.5  # under this at the shortest length, it is not length that the model fails at
REPLY_TOKENS, TASK_TOKENS = 40, 60
_WINDOW_SHARE = 0.9
_SENTENCE = re.compile(
    r"\S.{0,400}?(?:[.!?](?=\s)|[\u3002\uff01\uff1f]|$)|\S.{0,400}", re.MULTILINE
)
_PROSE = Kind.TEXT, Kind.DOCUMENT, Kind.TOOL_RESULT
_TASK = "<text>\n{}\n</text>\n\nAnswer from the text, in a few words. {}"


class Cell(NamedTuple):
    length: int
    depth: float
    kind: str
    repeat: int


class Search(NamedTuple):
    cell: Cell
    answer: Answer
    is_right: bool


@dataclass(frozen=True)
class NeedleGrid:
    model: str
    searches: Sequence[Search]

    @property
    def lengths(self) -> list[int]:
        return sorted({each.cell.length for each in self.searches})

    @property
    def depths(self) -> list[float]:
        return sorted({each.cell.depth for each in self.searches})

    def at(self, length: int, depth: float | None = None, kind: str | None = None) -> list[Search]:
        alike = (each for each in self.searches if each.cell.length == length)
        return [s for s in alike if depth in (None, s.cell.depth) and kind in (None, s.cell.kind)]

    def score(self, length: int) -> Interval:
        return Summary.of(Observation(str(s.cell), s.is_right) for s in self.at(length)).score

    def billed_tokens(self, length: int) -> float | None:
        sizes = [each.answer.usage.input for each in self.at(length) if each.answer.usage]
        return fmean(sizes) if sizes else None

    def cost_of_right_answer(self, length: int) -> float | None:
        costs = [each.answer.cost for each in self.at(length) if each.answer.is_answered]
        right = sum(each.is_right for each in self.at(length))
        return sum(filter(None, costs)) / right if right and None not in costs else None

    @property
    def effective_length(self) -> int | None:
        """The longest up to which every length keeps most of the shortest's score."""
        base = self.score(self.lengths[0]).mean
        if base < LEAST_BASE:
            return None
        return max(takewhile(lambda n: self.score(n).mean >= KEPT_SHARE * base, self.lengths))

    @property
    def falls_off(self) -> bool:
        """Whether some longer length is worse than the shortest by more than chance."""
        effective = self.effective_length
        longer = [length for length in self.lengths if effective and length > effective]
        base = {each.cell[1:]: each.is_right for each in self.at(self.lengths[0])}

        def change(length: int) -> Interval:
            pairs = ((s.cell[1:], s.is_right) for s in self.at(length) if s.cell[1:] in base)
            return Summary.of(Observation(str(k), right - base[k]) for k, right in pairs).difference

        return any(change(length).high < 0 for length in longer)


def needle_grid(
    lab: Lab, lengths: Sequence[int], depths: Sequence[float], repeats: int
) -> NeedleGrid:
    """On the log's most used model, in the log's own text."""
    model = Counter(map(lab.model_for, lab.calls)).most_common(1)[0][0]
    calls = [call for call in lab.calls if lab.model_for(call) == model]
    lengths = sorted(set(lengths)) or _lengths(calls, lab.log.catalog.model(model).window)
    straw = _straw(lab, calls, lengths[-1])
    grid = product(lengths, sorted(set(depths)) or DEPTHS, KINDS, range(repeats))

    def search(cell: Cell) -> Search:
        # The same needle at each length, so that lengths are compared in pairs.
        chance = Random(f"{lab.sampling.seed} {cell[1:]}")
        hidden = needle(cell.kind, chance)
        sentences = list(_haystack(straw, cell.length - TASK_TOKENS, chance.random()))
        for near_miss in hidden.near_misses:
            sentences.insert(chance.randrange(len(sentences) + 1), near_miss)
        sentences.insert(round(cell.depth * len(sentences)), hidden.fact)
        answer = lab.ask(calls[0], _TASK.format(" ".join(sentences), hidden.question), REPLY_TOKENS)
        is_right = holds(answer.text, [hidden.answer]) and not holds(answer.text, hidden.wrong)
        return Search(cell, answer, is_right)

    cells = [Cell(*each) for each in grid]
    done = lab.sender.each(search, cells)
    for each in done:
        if not each.answer.is_answered:
            what = "rejected" if each.answer.fate is Fate.REJECTED else "did not answer"
            lab.note(
                f"The endpoint {what} requests of {each.cell.length:,} tokens: {each.answer.error}"
            )
    # A length that the budget cut short has only its shallow needles, which are the easy ones.
    sent = Counter(each.cell.length for each in done)
    whole = [each for each in done if sent[each.cell.length] == len(cells) // len(lengths)]
    if not (answered := [each for each in whole if each.answer.is_answered]):
        raise lab.nothing_came_back()
    return NeedleGrid(model, answered)


def _lengths(calls: Sequence[Call], window: int | None) -> list[int]:
    """Doubling, until past the log's longest prompt."""
    longest, lengths = max(LEAST_LONGEST, *(call.input_tokens for call in calls)), [SHORTEST]
    while lengths[-1] < longest:
        lengths.append(2 * lengths[-1])
    most = round(_WINDOW_SHARE * window) if window else lengths[-1]
    lengths = sorted({min(length, most) for length in lengths})
    return [lengths[0], *lengths[1:][1 - MOST_LENGTHS :]]


def _straw(lab: Lab, calls: Sequence[Call], wanted: int) -> list[tuple[str, int]]:
    """Distinct sentences with their tokens: of retrieved chunks if there are any."""
    count, straw, total = lab.editor.counter(calls[0]).text, dict[str, int](), 0
    for text in _texts([call for call in calls if call.zones.retrieved] or calls):
        for sentence in _SENTENCE.findall(text):
            if sentence not in straw and not sentence.endswith("?"):  # the model might answer it
                straw[sentence] = max(1, count(f" {sentence}"))
                total += straw[sentence]
        if total >= 2 * wanted:
            break
    if not straw:
        raise UsageError("the log holds no text to hide a needle in.")
    if total < wanted:
        lab.note(f"The log has {total:,} tokens of text, which longer haystacks repeat.")
    return list(straw.items())


def _texts(calls: Sequence[Call]) -> Iterator[str]:
    visited: set[Chain] = set()
    for call in calls:
        for link in (*unvisited(call.system, visited), *unvisited(call.messages, visited)):
            block = link.block
            if block.layout and block.layout.chunks:
                text = block.text
                yield from (text[slice(*chunk.body)] for chunk in block.layout.chunks)
            elif block.kind in _PROSE and block.role != "system" and not call.zones.retrieved:
                yield block.text


def _haystack(straw: Sequence[tuple[str, int]], tokens: int, start: float) -> Iterator[str]:
    first = int(start * len(straw))
    for sentence, size in cycle([*straw[first:], *straw[:first]]):
        if tokens <= size / 2:
            return
        tokens -= size
        yield sentence
