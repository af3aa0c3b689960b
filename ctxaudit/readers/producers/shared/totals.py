"""Usage that a log gives only as the sum of several calls, shared out among them by size."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import fmean

from msgspec.structs import replace

from ctxaudit.readers.interface import MessageThread, Record, Usage

CHARACTERS_A_TOKEN = 4
MAX_UNSHOWN = 1000  # so that an absurd count of calls cannot fill the memory


def share_out(shown: list[Record], total: Usage | None, count: int | None = None) -> list[Record]:
    """Gives each call its part of `total`. Returns the further calls that `count` says it had."""
    if not (shown and total):
        return []
    unshown = min(MAX_UNSHOWN, (count or 0) - len(shown))
    bare = replace(shown[-1], request=None, response=None, thread=None, usage=None, identity=None)
    added = [replace(bare) for _ in range(unshown)]
    calls, sizes = shown + added, _prompt_sizes(shown)
    sizes += [fmean(sizes)] * len(added)
    hidden = max(0, total.input - sum(sizes)) / len(calls)  # the same tools, most likely
    inputs = _parts(total.input, [size + hidden for size in sizes])
    cached = _cached(calls, inputs)
    reads = _parts(total.read or 0, cached if sum(cached) >= (total.read or 0) else inputs)
    writes = _parts(total.write or 0, [a - b for a, b in zip(inputs, reads, strict=True)])
    logged = [call.usage.output if call.usage else None for call in calls]
    unknown = [len(str(c.response)) * (n is None) for c, n in zip(calls, logged, strict=True)]
    rest = _parts(max(0, (total.output or 0) - sum(filter(None, logged))), unknown)
    for n, call in enumerate(calls):
        call.usage = Usage(
            inputs[n],
            (logged[n] or 0) + rest[n] if total.output is not None else logged[n],
            None if total.read is None else reads[n],
            None if total.write is None else writes[n],
            is_share=len(calls) > 1,
        )
    return added


def _parts(total: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers that add up to the total."""
    ends = list(accumulate(weights if any(weights) else [1] * len(weights), initial=0))
    return [b - a for a, b in pairwise(round(total * end / ends[-1]) for end in ends)]


def _cached(calls: list[Record], inputs: list[int]) -> list[int]:
    """The most that each can have read: what the call before it in its session sent."""
    sent: dict[str | None, int] = {}
    most = []
    for call, size in zip(calls, inputs, strict=True):
        most.append(min(size, sent.get(call.session, 0)))
        sent[call.session] = size
    return most


def _prompt_sizes(calls: list[Record]) -> list[float]:
    known: dict[MessageThread | None, int] = {None: 0}
    for call in calls:
        thread, pending = call.thread, []
        while thread and thread not in known:
            pending.append(thread)
            thread = thread.parent
        for link in reversed(pending):
            known[link] = known[link.parent] + len(str(link.message))
    return [(known[c.thread] + len(str(c.request))) / CHARACTERS_A_TOKEN for c in calls]
