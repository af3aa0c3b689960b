"""What text measures by its length, or by another tokenizer, and what an estimate tracks."""

import json
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.tokens import counter_for, rivals
from ctxaudit.trace import Call, Chain, folding

Size = Callable[[Chain], float]

QUARTER = "length / 4"
TOLERANCE = 0.02  # between a figure and the method or the budget that it tracks
QUARTER_TOLERANCE = 0.05  # applications differ in what they take the length of
PILED_UP = 0.15  # of the calls: fewer are near the top of any range of lengths
STRIPPED = 0.25  # length / 4 of the space that a cut text may lose at its end
THIN = 0.04  # of those calls, in the top eighth of their lengths: an even spread has 0.125
MANY_LINES, MANY_CALLS = 10, 50
LONGEST_VALUE = 100  # characters, on average, in a list
SAMPLE = 8  # calls that are counted again with other tokenizers
FRAMING = 8  # tokens that an application may add to a block, as by counting its JSON

_LEADS = 10, 12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 70, 80, 90
_ROUND = sorted(
    {lead * 10**power for lead in _LEADS for power in range(2, 6)}
    | {2**power for power in range(9, 21)}
    | {500, 128_000, 180_000}
)


def quarters() -> Size:
    return folding(lambda size, link: size + link.block.length / 4 * (not link.block.deferred), 0.0)


def distance(estimate: int, call: Call, size: Size) -> float:
    """How far an estimate is from a way of sizing the call, with or without its head."""
    text = size(call.system) + size(call.messages)
    slack = FRAMING * (call.system.depth + call.messages.depth + call.tools.depth)
    sizes = size(call.messages), text, text + size(call.tools)
    nearest = (min(max(estimate, low), low + slack) for low in sizes)
    return min(abs(each / estimate - 1) for each in nearest)


def tracked(estimates: Sequence[tuple[Call, int]], log: Log) -> str | None:
    """The method that gives these estimates. None for an unknown one, or the model's own."""
    sample = estimates[:: 1 + len(estimates) // SAMPLE]

    def gap(size: Size) -> float:
        return median(distance(estimate, call, size) for call, estimate in sample)

    call = sample[0][0]
    own = counter_for(log.catalog.of(call), call.api, log.trace.tokenizer)
    if gap(_counting(own.text)) <= TOLERANCE:
        return None
    gaps = {name: gap(size) for name, size in log.shared(_rivals).items()}
    quarter = min(gap(log.shared(quarters)), gap(_counting(_json_quarter)))
    nearest = min(gaps, key=gaps.__getitem__)
    if gaps[nearest] <= TOLERANCE and gaps[nearest] < quarter:
        return nearest
    return QUARTER if quarter <= QUARTER_TOLERANCE else None


class Sized(NamedTuple):
    """The part of a call that may have been cut to a length."""

    call: Call
    quarter: float
    tokens: int


def plateaus(calls: Sequence[Call], log: Log) -> Iterator[tuple[int, list[Sized]]]:
    """A round budget, and the calls that stop at it by length.

    The cut may be made in the whole prompt, in its messages, in the last one or in its context.
    """
    size = log.shared(quarters)
    whole = [
        Sized(c, size(c.system) + size(c.messages), c.system.tokens + c.messages.tokens)
        for c in calls
    ]
    messages = [Sized(c, size(c.messages), c.messages.tokens) for c in calls]
    last = [Sized(c, c.messages.block.length / 4, c.messages.block.tokens) for c in calls]
    for sizes in whole, messages, last, list(map(_context, calls)):
        top = max(each.quarter for each in sizes)
        budget = min(_ROUND, key=lambda each: abs(each - top))
        if abs(top / budget - 1) > TOLERANCE:
            continue
        exact = [each for each in sizes if each.quarter >= top - STRIPPED]
        level = [each for each in sizes if each.quarter >= top * (1 - TOLERANCE)]
        if abs(top - budget) <= 1 and 2 * len(exact) > len(level):
            yield budget, exact
        elif len(level) < PILED_UP * len(sizes) or _is_tail(sizes, top, len(level)):
            continue
        elif _is_cut(level, budget):
            yield budget, level


def _context(call: Call) -> Sized:
    """Retrieved text that is in one piece."""
    block = call.messages.block
    chunks = block.layout.chunks if block.layout else ()
    if len(chunks) != 1 or block.role != "user":
        return Sized(call, 0, 0)
    start, end = body = chunks[0].body
    return Sized(call, (end - start) / 4, block.tokens_in(body))


def _is_cut(level: Sequence[Sized], budget: int) -> bool:
    """Prompts can be alike by chance, or be cut by tokens. A cut by length leaves their tokens
    the more varied, or else stops just under its budget.
    """
    calls, lengths, tokens = zip(*level, strict=True)
    stops_under = budget * (1 - TOLERANCE / 4) <= max(lengths) <= budget
    least = (0.8 if stops_under else 3) * _spread(lengths)
    return _spread(tokens) > max(least, TOLERANCE / 4) and _could_be_trimmed(calls)


def _is_tail(sizes: Sequence[Sized], top: float, level: int) -> bool:
    """Whether the longest thin out upwards and go on downwards, as in any range of lengths.

    A cut leaves them piled up: at the top or, where a question follows the text, a little lower.
    """
    drops = [(1 - each.quarter / top) / TOLERANCE for each in sizes]
    at_top, just_below = sum(drop <= 1 / 8 for drop in drops), sum(1 < drop <= 2 for drop in drops)
    return level >= MANY_CALLS and at_top < THIN * level < just_below


def _could_be_trimmed(calls: Sequence[Call]) -> bool:
    """Not where fixed text sets their length, or a fixed number of rows or chunks of one size."""
    first, last = calls[0], calls[-1]
    fixed = last.system.tokens + last.messages.shared_with(first.messages).tokens
    is_varied = 2 * fixed < last.system.tokens + last.messages.tokens
    if not any(call.zones.retrieved for call in calls):
        return is_varied and not _has_fixed_rows(calls)
    layouts = (call.messages.block.layout for call in calls)
    return is_varied and len({len(layout.chunks) for layout in layouts if layout}) > 1


def _has_fixed_rows(calls: Sequence[Call]) -> bool:
    """Lines, the objects of a JSON list, or values with commas between them."""
    texts = [call.messages.block.text for call in calls[:: 1 + len(calls) // SAMPLE]]
    commas = [text.count(",") for text in texts]
    if max(commas) - min(commas) <= 1 and min(commas) * LONGEST_VALUE >= len(texts[0]):
        return True
    rows = {(text.count("\n"), text.count('{"')) for text in texts}
    lines, objects = rows.pop()
    return not rows and (lines >= MANY_LINES or objects > 2)


def _json_quarter(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False)) // 4


def _spread(sizes: Sequence[float]) -> float:
    return 1 - min(sizes) / (max(sizes) or 1)


def _counting(count: Callable[[str], int]) -> Size:
    return folding(lambda size, link: size + count(link.block.text), 0)


def _rivals() -> dict[str, Size]:
    return {name: _counting(count) for name, count in rivals().items()}
