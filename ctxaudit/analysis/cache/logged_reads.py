"""What logged usage alone says of the cache."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ctxaudit.analysis.cache.sources import seconds_between
from ctxaudit.analysis.hits import Hit, HitFacts
from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call


class ReadFacts(HitFacts):
    read: int
    readable: int


def flat_reads(calls: Sequence[Call], min_calls: int, log: Log) -> Iterator[Hit]:
    billed = log.replay.billed

    def is_flat(pair: tuple[Call, Call]) -> bool:
        before, call = pair
        return (
            billed[call.number].read == billed[before.number].read
            and (cache := log.catalog.of(call).cache) is not None
            and seconds_between(before, call) <= cache.lifetime
            and call.previous in (None, before.number)
            and call.input_tokens > before.input_tokens
        )

    for flat, run in groupby(pairwise(sorted(calls, key=_conversation)), is_flat):
        pairs = list(run)
        for before, call in pairs if flat and len(pairs) + 1 >= min_calls else ():
            read, readable = billed[call.number].read, before.input_tokens
            yield Hit(call, readable - read, facts=ReadFacts(read, readable))


def _conversation(call: Call) -> str:
    """Calls with no prompt and no logged session are taken as one."""
    return "" if call.previous is None and call.session.startswith("#") else call.session
