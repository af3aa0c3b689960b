"""Records of one call become one call."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from difflib import SequenceMatcher
from heapq import nsmallest
from itertools import product
from statistics import fmean

from ctxaudit.assembly.halves import join_halves, joined, size_error
from ctxaudit.readers.identity import BATCH_REQUEST, BATCH_RESULT, HALVES, is_placeholder
from ctxaudit.trace import Call, Gap

_LINES_COMPARED = 20

# The lines of a batch file: their positions among all calls, by custom id. An id comes again
# where several batches were concatenated.
_Batch = dict[str, list[int]]


def merge(calls: Iterable[Call]) -> list[Call]:
    """Each call once, in the order given. Which record survives does not depend on that order."""
    merged = _fullest_by(_identity, list(calls))
    return _join_batches(_without_overlaps(join_halves(merged)))


def _fullest_by(key_of: Callable[[Call], Hashable], calls: list[Call]) -> list[Call]:
    """Of the calls that share a key, the fullest. A call whose key is None stands alone."""
    best: dict[Hashable, int] = {}
    dropped = set()
    for index, call in enumerate(calls):
        key = key_of(call)
        if key is not None and (rival := best.setdefault(key, index)) != index:
            best[key], loser = sorted((rival, index), key=lambda at: _shortfall(calls[at]))
            dropped.add(loser)
    return [call for index, call in enumerate(calls) if index not in dropped]


def _shortfall(call: Call) -> tuple[object, ...]:
    """Least for the record that tells the most, then for the earliest."""
    return (
        call.usage is None,
        len(call.gaps),
        -(call.output_tokens or 0),
        -len(call.reply.blocks) if call.reply else 1,
        -call.own_tokens,
        call.time is None,
        call.time,
        call.messages.digest,
        call.file,
        call.line,
    )


def _identity(call: Call) -> Hashable:
    # Every batch may number its lines from 1 again, and a task's calls have no ids.
    if call.identity is None or call.identity.startswith(HALVES):
        return None
    return call.identity


def _without_overlaps(calls: list[Call]) -> list[Call]:
    uses = Counter(call.reply.id for call in calls if call.reply)
    repeats: Counter[Hashable] = Counter()
    witnesses = _witnesses(calls)

    def nth_in_file(key: Hashable, call: Call) -> Hashable:
        repeats[key, call.file] += 1
        return key, repeats[key, call.file]

    def exchange(call: Call) -> Hashable:
        if call.file in witnesses and call.identity and call.rejected:
            return nth_in_file((witnesses[call.file], call.identity), call)
        if not (call.reply and call.reply.id and uses[call.reply.id] > 1):
            return None
        prompt = call.tools.digest, call.system.digest, call.messages.digest
        shown = (call.usage, call.identity) if Gap.PROMPT in call.gaps else prompt
        key = call.reply.id, call.model, call.time, shown
        if not is_placeholder(call.reply.id):
            return key
        if call.time is None:
            return None
        # The id proves nothing, but another file with the same call at the same instant does.
        return nth_in_file(key, call)

    return _fullest_by(exchange, calls)


def _witnesses(calls: list[Call]) -> dict[str, str]:
    """A reply id from each file of batch results. Failed rows have none to show a copy by."""
    ids = [
        (call.file, call.reply.id)
        for call in calls
        if call.identity and call.identity.startswith(BATCH_RESULT)
        if call.reply and call.reply.id and not is_placeholder(call.reply.id)
    ]
    return dict(sorted(ids))


def _join_batches(calls: list[Call]) -> list[Call]:
    """A batch's requests take the replies and usage of its results."""
    requests, results = _batches(calls, BATCH_REQUEST), _batches(calls, BATCH_RESULT)
    samples = {file: nsmallest(_LINES_COMPARED, batch) for file, batch in results.items()}

    def distance(files: tuple[str, str]) -> tuple[object, ...]:
        """Where batches reuse their ids, what tells which results answer which requests."""
        asked, answered, sample = requests[files[0]], results[files[1]], samples[files[1]]
        pairs = [(calls[asked[id][0]], calls[answered[id][0]]) for id in sample if id in asked]
        return (
            len(sample) - len(pairs),
            sum(not result.model.startswith(request.model) for request, result in pairs),
            round(fmean([size_error(*pair) for pair in pairs] or [1]), 1),
            -SequenceMatcher(None, *files).ratio() if pairs else 0,
            files,
        )

    pairs = []
    for asked_in, answered_in in sorted(product(requests, results), key=distance):
        asked, answered = requests[asked_in], results[answered_in]
        for custom_id in asked.keys() & answered.keys():
            while asked[custom_id] and answered[custom_id]:
                pairs.append((asked[custom_id].pop(0), answered[custom_id].pop(0)))
    return joined(calls, pairs)


def _batches(calls: list[Call], prefix: str) -> dict[str, _Batch]:
    files: dict[str, _Batch] = {}
    for index, call in enumerate(calls):
        if call.identity and call.identity.startswith(prefix):
            batch = files.setdefault(call.file, {})
            batch.setdefault(call.identity.removeprefix(prefix), []).append(index)
    return files
