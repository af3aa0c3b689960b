"""A call whose request and reply were logged apart becomes one call."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import PurePath

from ctxaudit.readers.identity import TASK_HISTORY, TASK_USAGE
from ctxaudit.trace import Call, Gap, grouped

_ID = re.compile(r"(id|uuid|seq|index)$", re.IGNORECASE)
_CALL_ID = re.compile(r"(req(uest)?|call|correlation).?id$", re.IGNORECASE)
MAX_COMPARED = 20  # of the oldest waiting requests, and of the latest
FRAMING = 200  # tokens by which a count may be off, however small the prompt

Pairs = Iterator[tuple[int, int]]  # the positions of a request and of its reply


def join_halves(calls: list[Call]) -> list[Call]:
    replies = [n for n, call in enumerate(calls) if call.producer == "ledger"]
    asked = [n for n, call in enumerate(calls) if is_unanswered(call)] if replies else []
    return joined(calls, [*_logged_apart(calls, asked, replies), *_tasks(calls)])


def joined(calls: list[Call], pairs: Iterable[tuple[int, int]]) -> list[Call]:
    taken = set()
    for asked, answered in pairs:
        calls[asked] = _answered(calls[asked], calls[answered])
        taken.add(answered)
    return [call for index, call in enumerate(calls) if index not in taken] if taken else calls


def size_error(request: Call, result: Call) -> float:
    logged = result.usage.input if result.usage else 0
    return abs(request.own_tokens / logged - 1) if logged else 0


def is_lone(call: Call) -> bool:
    """A reply with no usage, whose request was not found."""
    return call.usage is None and Gap.PROMPT in call.gaps and not call.rejected and call.is_sent


def is_unanswered(call: Call) -> bool:
    return call.producer in ("records", "mapped") and call.reply is None and call.usage is None


def _answered(request: Call, result: Call) -> Call:
    """The request may name a deployment, where the result names the model."""
    is_named = request.model == "unknown" or (result.reply and result.reply.model)
    other_model = is_named and result.usage and not result.model.startswith(request.model)
    asked, served = request.options, result.options
    is_task = result.identity == TASK_USAGE  # its time is the call's start
    return request._replace(
        model=result.model if other_model else request.model,
        host=result.host or request.host,
        options=asked._replace(
            region=served.region or asked.region, tier=asked.tier or served.tier
        ),
        upstream=result.upstream or request.upstream,
        reply=request.reply or result.reply,
        usage=result.usage,
        time=result.time if is_task else request.time or result.time,
        session=request.session or result.session,
        fields=tuple(sorted(dict(result.fields + request.fields).items())),
    )


def _logged_apart(calls: list[Call], asked: list[int], replies: list[int]) -> Pairs:
    """Within a file by id or by order, and then across files by id alone."""
    left = set(asked + replies) if asked else set()
    for own in grouped(sorted(left), lambda n: calls[n].file).values():
        for pair in _matched(calls, own, needs_id=False):
            left -= set(pair)
            yield pair
    yield from _matched(calls, sorted(left, key=lambda n: (_is_reply(calls[n]), n)), needs_id=True)


def _is_reply(call: Call) -> bool:
    return call.producer == "ledger"


def _matched(calls: list[Call], halves: list[int], *, needs_id: bool) -> Pairs:
    def ids(side: bool) -> set[tuple[str, str]]:
        own = (calls[n] for n in halves if _is_reply(calls[n]) is side)
        return {field for call in own for field in call.fields if _ID.search(field[0])}

    # An id that no request shares with a reply is the line's own, unless its name says otherwise.
    asked, answered = ids(False), ids(True)
    names = {name for name, _ in asked & answered}
    names |= set(filter(_CALL_ID.search, dict(asked).keys() & dict(answered).keys()))
    has_sessions = any(calls[n].session for n in halves if _is_reply(calls[n]))

    def key(n: int) -> tuple[object, ...]:
        call = calls[n]
        return call.session * has_sessions, *(field for field in call.fields if field[0] in names)

    for shared, own in grouped(halves, key).items():
        is_proved = len(shared) > 1 and len(own) == 2
        if is_proved or not needs_id:
            yield from _in_order(calls, own, is_proved)


def _in_order(calls: list[Call], halves: list[int], is_proved: bool) -> Pairs:
    """A reply answers the latest request or, where calls overlap, the oldest that fits best."""
    overlap = any(_is_reply(calls[a]) and _is_reply(calls[b]) for a, b in pairwise(halves))
    waiting: dict[int, None] = {}  # an ordered set
    for n in sorted(halves, key=lambda n: _is_reply(calls[n])) if is_proved else halves:
        reply = calls[n]
        if not _is_reply(reply):
            waiting[n] = None
            continue
        near = [*islice(waiting, MAX_COMPARED * overlap), *islice(reversed(waiting), MAX_COMPARED)]
        if fitting := [at for at in near if is_proved or _may_answer(calls[at], reply)]:
            ranked = ((_misfit(calls[at], reply), at) for at in fitting)
            asked = min(ranked)[1] if overlap else fitting[0]
            del waiting[asked]
            yield asked, n


def _misfit(request: Call, reply: Call) -> tuple[bool, float]:
    return not reply.model.startswith(request.model), round(size_error(request, reply), 1)


def _may_answer(request: Call, reply: Call) -> bool:
    if reply.usage is None or not reply.usage.input or request.gaps or request.continues:
        return True
    small, large = sorted((request.own_tokens, reply.usage.input))
    return large <= 2 * small + FRAMING or request.messages.tally.unseen > 0


def _tasks(calls: list[Call]) -> Pairs:
    """A folder's history and usage: by time where the history has it, and otherwise by order."""
    halves = (n for n, call in enumerate(calls) if call.identity in (TASK_HISTORY, TASK_USAGE))
    for own in grouped(halves, lambda n: PurePath(calls[n].file).parent).values():
        history = [n for n in own if Gap.PROMPT not in calls[n].gaps]
        counted = [n for n in own if calls[n].identity == TASK_USAGE and calls[n].usage]
        if not all(calls[n].time for n in history + counted):
            yield from zip(history, counted, strict=False)
            continue
        for a, b in pairwise(sorted(counted + history, key=lambda n: calls[n].time or 0)):
            if calls[a].identity == TASK_USAGE and calls[b].identity == TASK_HISTORY:
                yield b, a
