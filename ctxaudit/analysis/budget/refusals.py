"""Reads a provider's context-length error, and the numbers in it."""

import re
from functools import lru_cache
from typing import NamedTuple

# Never a bare "too many tokens" or "token limit": rate limits and output limits are worded so too.
_TOO_LONG = re.compile(
    r"context.length.exceeded|context.?window.?exceed|maximum (context|model|prompt) length"
    r"|(prompt|input) (is )?too long|too many input tokens|exceeds the maximum number of tokens"
    r"|(exceeds?|exceeded|(longer|greater) than) (the )?(available |model's |max )?"
    r"context (limit|window|size|length)"
    r"|tokens exceed the configured limit|exceeded model token limit"
    r"|reduce the length of the messages|range of input length should be"
    r"|too many tokens: (total number|size limit)|loaded with context length of only"
    r"|input token count is [\d,]+ but|prompt token count of [\d,]+ exceeds"
    r"|`inputs` (tokens \+ `max_new_tokens` must be|must have less than [\d,]+ tokens)",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:> |must be <= |have less than |cannot exceed |should be \[1, |supports up to |model with "
    r"|(?<!Current )length is |length of (?:only )?|context length(?:: | \()|allowed \(?|size \("
    r"|limit (?:of|is|for this model is) |token limit: )(\d+)"
)
_INPUT = re.compile(
    r"(?:too long: |(?<!token )limit: |resulted in |count (?:\(|is |of )|contains |request has "
    r"|(?:request|[Ii]nput(?: length)?) \(|Given: |keep the first "
    r"|prompt cannot exceed \d+ - received )(\d+)\b(?! char)"
)
_OUTPUT = re.compile(
    r"(\d+)(?: > \d| in the (?:completion|output)| output tokens| `max_new_tokens`)"
)
_TOTAL = re.compile(r"requested (?:about )?(\d+) tokens")
_LIMIT_NAME = re.compile(r"max.?(completion.?|output.?|new.?)?tokens|maximum tokens", re.I)
# Each gives the most that the model writes.
_MOST_OUTPUT = re.compile(
    r"supports at most (\d+)|> (\d+), which is the maximum|model limit of (\d+)"
    r"|less than or equal to `?(\d+)|range (?:of \w+ )?(?:is|should be) \[1, ?(\d+)\]"
    r"|to (?P<exclusive>\d+) \(exclusive\)"
)


class Refusal(NamedTuple):
    window: int | None
    input: int | None
    output: int | None


def refused_limit(error: str) -> int | None:
    """The model's maximum, if the error is that the output limit is over it."""
    found = _MOST_OUTPUT.search(error) if _LIMIT_NAME.search(error) else None
    return int(found[found.lastindex or 0]) - bool(found["exclusive"]) if found else None


@lru_cache(maxsize=1024)
def refusal(error: str) -> Refusal | None:
    """None for an error of any other kind."""
    if not _TOO_LONG.search(error):
        return None
    text = re.sub(r"(?<=\d),(?=\d{3})", "", error)
    window, size, output, total = (
        int(found[1]) if (found := pattern.search(text)) else None
        for pattern in (_WINDOW, _INPUT, _OUTPUT, _TOTAL)
    )
    return Refusal(window or None, total - (output or 0) if total else size, output)
