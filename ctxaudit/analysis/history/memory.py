"""Memories and scratchpads."""

from itertools import pairwise

from ctxaudit.analysis.hits import Place
from ctxaudit.layout.spans import glimpse
from ctxaudit.trace import Call


def memory_tokens(call: Call) -> int:
    return call.scaled(call.system.tally.memory + call.messages.tally.memory)


def keeps_growing(calls: list[Call], tokens: int, times: float) -> bool:
    sizes = list(map(memory_tokens, calls))
    if len(sizes) < 5 or sizes[-1] < max(tokens, times * sizes[0]):
        return False
    # Calibration moves a size a little from call to call.
    changes = [later / earlier for earlier, later in pairwise(sizes)]
    first, second, third = (sizes[len(sizes) * n // 4] for n in (1, 2, 3))
    return min(changes) > 0.95 and first < second < third and sizes[-1] > 1.05 * second


def largest_memory(call: Call) -> Place:
    places = [
        (span, section, link)
        for section in ("system", "messages")
        for link in getattr(call, section).back()
        for span in (link.block.layout.memory if link.block.layout else ())
    ]
    span, section, link = max(places, key=lambda place: place[0].end - place[0].start)
    return Place(call, section, link, glimpse(span), "memory")
