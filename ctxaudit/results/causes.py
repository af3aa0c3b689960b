"""Why a call missed the cache, in a few words."""

from ctxaudit.analysis.cache.differences import Cause
from ctxaudit.analysis.hits import Hit

CAUSES = {
    Cause.HOST: "another host served the call, with a cache of its own",
    Cause.SETTING: "a request setting changed",
    Cause.TOOLS: "the tools changed",
    Cause.PREFIX: "changing text comes before fixed text",
    Cause.HISTORY: "the history was edited",
    Cause.NO_MARKER: "no cache marker closes the shared text",
    Cause.MISPLACED_MARKER: "the cache marker is in the wrong place",
    Cause.EXPIRED: "the cache had expired; the longer lifetime would have held",
    Cause.COLD: "the cache was cold: expired, or not yet written",
    Cause.UNEXPLAINED: "the log shows no cause",
}
# By the `change` or the `fault` that was found at the exact place.
_CLOSER = {
    "set": "a tool was added or removed",
    "definition": "a tool's definition changed",
    "order": "the tools are in another order",
    "key order": "the same JSON was sent with other key order or spacing",
    "result": "a tool result was edited after it was cached",
    "thinking": "earlier thinking was dropped",
    "last turn": "the last turn was not resent as it was",
    "window": "the oldest messages were dropped",
    "changing": "the cache marker is on a block that changes",
    "stuck": "the cache marker does not advance with the conversation",
    "early": "the cache marker comes before the end of the fixed text",
    "look-back": "the cache marker moved out of reach of the last entry",
}


def exact_cause(cause: Cause, hit: Hit) -> str:
    return _CLOSER.get(getattr(hit.facts, "change", getattr(hit.facts, "fault", "")), CAUSES[cause])
