"""Which calls to send."""

from collections.abc import Iterable

from ctxaudit.trace import Call, by_session, digest

_DIGESTS = 2**64


def shuffled(calls: Iterable[Call], seed: int) -> list[Call]:
    """An order in which any first N are a fair sample, spread evenly over the sessions.

    A larger sample holds the smaller one, whose replies are kept. A request that the log repeats
    comes once: its copies would share one reply, and pass for evidence of their own.
    """
    distinct: dict[int, Call] = {}
    for call in calls:
        distinct.setdefault(lot(call, seed), call)
    placed = []
    for session in by_session(distinct[key] for key in sorted(distinct)).values():
        offset = digest("offset", *(str(lot(call, seed)) for call in session)) / _DIGESTS
        placed += [((rank + offset) / len(session), call) for rank, call in enumerate(session)]
    return [call for _, call in sorted(placed, key=lambda pair: pair[0])]


def lot(call: Call, seed: int) -> int:
    """A random number that is the same for the same request, wherever it is in a log."""
    return digest(str(seed), call.model, *(str(chain.digest) for chain in call.chains))
