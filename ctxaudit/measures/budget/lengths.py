"""What text measures by its length, or by another tokenizer, and what an estimate tracks."""

from collections.abc import Callable, Iterator, Sequence
from statistics import median

from ctxaudit.measures.topic import Log
from ctxaudit.tokens import counter_for, rivals
from ctxaudit.trace import Call, Chain, folding

Size = Callable[[Chain], float]

QUARTER = "length / 4"
TOLERANCE = 0.02  # between a figure and the method or the budget that it tracks
SAMPLE = 8  # calls that are counted again with other tokenizers
FRAMING = 8  # tokens that an application may add to a block, as by counting its JSON

_LEADS = 10, 12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 70, 80, 90
_ROUND = sorted(
    {lead * 10**power for lead in _LEADS for power in range(2, 6)}
    | {2**power for power in range(9, 21)}
    | {500, 128_000, 180_000}
)


def quarters(_: Log) -> Size:
    return folding(lambda size, link: size + link.block.length / 4 * (not link.block.deferred), 0.0)


def distance(estimate: int, call: Call, size: Size) -> float:
    """How far an estimate is from a way of sizing the call, with its tools or without."""
    text = size(call.system) + size(call.messages)
    slack = FRAMING * (call.system.depth + call.messages.depth + call.tools.depth)
    nearest = (min(max(estimate, low), low + slack) for low in (text, text + size(call.tools)))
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
    gaps = {QUARTER: gap(log.derived(quarters))}
    gaps |= {name: gap(size) for name, size in log.derived(_rivals).items()}
    nearest = min(gaps, key=gaps.__getitem__)
    return nearest if gaps[nearest] <= TOLERANCE else None


def plateaus(
    calls: Sequence[Call], log: Log
) -> Iterator[tuple[int, list[tuple[Call, float, int]]]]:
    """A round budget, and the calls that stop at it by length, each with its length / 4 and its
    tokens. The cut may be made in the whole prompt, or in the last message.
    """
    size = log.derived(quarters)
    whole = [
        (c, size(c.system) + size(c.messages), c.system.tokens + c.messages.tokens) for c in calls
    ]
    last = [(c, c.messages.block.length / 4, c.messages.block.tokens) for c in calls]
    for sizes in whole, last:
        top = max(length for _, length, _ in sizes)
        budget = min(_ROUND, key=lambda each: abs(each - top))
        if abs(top / budget - 1) > TOLERANCE:
            continue
        level = [each for each in sizes if each[1] >= top * (1 - TOLERANCE / 2)]
        _, lengths, tokens = zip(*level, strict=True)
        is_exact = budget - 1 <= min(lengths) <= top <= budget + 1
        # Prompts can be alike by chance. Only a cut by length leaves tokens the more varied.
        is_cut = _spread(tokens) > max(3 * _spread(lengths), TOLERANCE / 4)
        if is_exact or (is_cut and _could_be_trimmed([call for call, _, _ in level])):
            yield budget, level


def _could_be_trimmed(calls: Sequence[Call]) -> bool:
    """Not where fixed text sets their length, or a fixed number of chunks of one size."""
    first, last = calls[0], calls[-1]
    fixed = last.system.tokens + last.messages.shared_with(first.messages).tokens
    is_varied = 2 * fixed < last.system.tokens + last.messages.tokens
    return is_varied and not any(call.zones.retrieved for call in calls)


def _spread(sizes: Sequence[float]) -> float:
    return 1 - min(sizes) / (max(sizes) or 1)


def _counting(count: Callable[[str], int]) -> Size:
    return folding(lambda size, link: size + count(link.block.text), 0)


def _rivals(_: Log) -> dict[str, Size]:
    return {name: _counting(count) for name, count in rivals().items()}
