"""Why calls were rejected, and which of them never got an answer."""

import re
from enum import StrEnum
from functools import lru_cache

from ctxaudit.analysis.budget.refusals import refusal, refused_limit
from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call, Gap

RETRY_SECONDS = 600


class Rejection(StrEnum):
    """In the order in which they are reported: those that the request itself causes come first."""

    TOO_LONG = "too long"
    LIMIT = "output limit"
    PAIRING = "unpaired tool message"
    FILTERED = "content filter"
    INVALID = "invalid request"
    QUOTA = "quota"
    THROTTLED = "rate limit"
    ACCESS = "access"
    SERVER = "server"
    UNKNOWN = "unknown"

    @property
    def by_prompt(self) -> bool:
        return self in list(Rejection)[:5]


# The first that fits is the cause. Providers give some of these the status of a bad request.
_WORDS = {
    Rejection.QUOTA: r"insufficient.?(quota|credit|balance|funds)|credit balance|billing hard",
    Rejection.THROTTLED: r"rate.?limit|throttl|too many requests|resource.?exhausted",
    Rejection.PAIRING: r"role\W+tool\W.*tool_calls|tool_calls\W+must be followed|no tool (out|call)"
    r"|tool_?use\W.*tool_?result|tool_?result\W.*tool_?use|function (response|call) (turn|parts)",
    Rejection.FILTERED: r"content.?(filter|policy|management)|moderation|prohibited_content",
    Rejection.ACCESS: r"authenticat|unauthori[sz]ed|permission|access.?denied|api.?key|not.?found",
    Rejection.SERVER: r"overloaded|unavailable|timed?.?out|(server|api|gateway|connection).?error"
    r"|internal|bad gateway",
    Rejection.INVALID: r"invalid.?(request|argument)|bad.?request|validation|too.?large",
}
_STATUSES = {
    **dict.fromkeys((400, 413, 422), Rejection.INVALID),
    **dict.fromkeys((401, 403, 404), Rejection.ACCESS),
    **dict.fromkeys((408, *range(500, 600)), Rejection.SERVER),
    402: Rejection.QUOTA,
    429: Rejection.THROTTLED,
}
_STATUS_IN_TEXT = re.compile(r"(?:^|code:? |status:? |HTTP )([45]\d\d)\b", re.IGNORECASE)


def rejection_of(call: Call) -> Rejection:
    assert call.reply
    return _rejection(call.reply.error or "", call.reply.status)


@lru_cache(maxsize=1024)
def _rejection(error: str, status: int | None) -> Rejection:
    if refusal(error):
        return Rejection.TOO_LONG
    if refused_limit(error) is not None:
        return Rejection.LIMIT
    quoted = _STATUS_IN_TEXT.search(error)
    by_status = _STATUSES.get(int(quoted[1]) if quoted else status or 0)
    named = (cause for cause, words in _WORDS.items() if re.search(words, error, re.IGNORECASE))
    for cause in named:
        # Vague words, such as "not found", do not outweigh a status.
        is_vague = cause in (Rejection.ACCESS, Rejection.SERVER, Rejection.INVALID)
        if not (is_vague and by_status):
            return cause
    return by_status or Rejection.UNKNOWN


def recovered(log: Log) -> set[int]:
    """The rejected calls whose messages were sent again soon after, and answered."""
    waiting: dict[tuple[object, ...], list[Call]] = {}
    found = set()
    for call in log.trace.calls:
        if not (waiting or call.rejected):
            continue
        # Without a prompt, the next call of the session is taken to be the retry.
        key = (call.session,) if Gap.PROMPT in call.gaps else (call.prompt, call.messages.digest)
        if call.rejected:
            waiting.setdefault(key, []).append(call)
        elif call.reply or call.usage:
            for failed in waiting.pop(key, ()):
                if (call.time or 0) - (failed.time or call.time or 0) <= RETRY_SECONDS:
                    found.add(failed.number)
    return found
