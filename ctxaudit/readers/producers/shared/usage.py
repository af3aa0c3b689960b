"""Token counts in the dialects of frameworks and gateways."""

import re
from contextlib import suppress
from typing import Any

from msgspec.structs import astuple, replace

from ctxaudit import apis
from ctxaudit.apis import Response, Unreadable
from ctxaudit.apis.fields import SHAPE_ERRORS
from ctxaudit.readers.interface import Json, Record, Usage
from ctxaudit.readers.values import first, mapping, whole_number

IMPOSSIBLE = "a count of tokens is one that no call could have"
_MOST_IN_A_CALL, _MOST_IN_A_SUM = 10**8, 10**12  # tokens
# Names that frameworks, gateways and ledgers give to counts, where no provider does.
_READ = ("cachedInputTokens", "cached_tokens", "cache_read_tokens", "prompt_cache_read_tokens")
_WRITE = ("cache_write_tokens", "prompt_cache_write_tokens")
_REASONING = ("reasoning_tokens", "reasoningTokens")
_DETAILS = ("input_token_details", "output_token_details")
_TELLTALES = frozenset({"promptTokens", *_READ, *_WRITE, *_REASONING, *_DETAILS})
_ANTHROPIC_READ, _ANTHROPIC_WRITE = "cache_read_input_tokens", "cache_creation_input_tokens"
# LangChain's details and Langfuse's buckets, whose names take prefixes such as the service tier.
_KINDS = {
    "read": "cache_read|cached",
    "write": "cache_creation|cache_write",
    "short_write": "ephemeral_5m",
    "long_write": "ephemeral_1h",
    "reasoning": "reasoning",
}


def usage_in(value: Any, cache_included: bool = False) -> Usage | None:
    """Usage in any dialect. Some tools borrow Anthropic's names but count the cache as input."""
    fields = mapping(value)
    if not cache_included and first(fields, *_TELLTALES.intersection(fields)) is None:
        usage = apis.read_usage(fields)
        return usage if usage and usage.input else None
    kinds = {
        "read": first(fields, *_READ, _ANTHROPIC_READ),
        "write": first(fields, *_WRITE, _ANTHROPIC_WRITE),
        "reasoning": first(fields, *_REASONING),
    }
    for key in _DETAILS:
        kinds |= by_kind(mapping(fields.get(key)))
    total = first(fields, "total_tokens", "totalTokens")
    usage = billed(
        first(fields, "input_tokens", "prompt_tokens", "promptTokens", "inputTokens"),
        first(fields, "output_tokens", "completion_tokens", "completionTokens", "outputTokens"),
        total=total,
        **kinds,
    )
    return with_thinking(usage and apis.with_cost(usage, fields), total)


def usage_if_any(value: Any) -> Usage | None:
    """For a key that may be the user's own and hold anything, or the output that `fix` left."""
    with suppress(*SHAPE_ERRORS):
        usage = usage_in(value) or apis.read_usage(value)
        if usage and (usage.input or usage.output):
            return usage
    return None


def by_kind(details: Json) -> dict[str, int]:
    """The counts among these details, as `billed` names them."""
    counts = [(n, key) for key, value in details.items() if (n := whole_number(value)) is not None]
    return {
        kind: count
        for count, key in sorted(counts)  # so that the largest of a kind stays
        for kind, pattern in _KINDS.items()
        if re.search(pattern, key)
    }


def billed(
    prompt: Any,
    output: Any,
    *,
    read: Any = None,
    write: Any = None,
    short_write: Any = None,
    long_write: Any = None,
    reasoning: Any = None,
    total: Any = None,
) -> Usage | None:
    """Counts whose input should include the cache. It is added if the figures show otherwise."""
    prompt, output, read, write = map(whole_number, (prompt, output, read, write))
    short_write, long_write = whole_number(short_write), whole_number(long_write)
    if short_write is not None or long_write is not None:  # beside the whole, or in its place
        write = max(write or 0, (short_write or 0) + (long_write or 0))
        long_write = long_write or 0
    cached = (read or 0) + (write or 0)
    if prompt is None or not (prompt or cached):
        return None
    if cached > prompt or whole_number(total) == prompt + cached + (output or 0):
        prompt += cached
    return Usage(prompt, output, read, write, long_write, whole_number(reasoning))


def writes_included(prompt: Any, read: Any, write: Any) -> int | None:
    """For an input that has the cache's reads in it, but may lack its writes."""
    prompt, read, write = (whole_number(count) or 0 for count in (prompt, read, write))
    return int(prompt + write * (read + write > prompt)) or None


def with_thinking(usage: Usage | None, total: Any, model: str | None = None) -> Usage | None:
    """Tools copy Gemini's output count, which leaves its thinking to the total.

    Another model's surplus may be cached input, so it must match the logged reasoning.
    """
    if usage is None or usage.output is None:
        return usage
    surplus = (whole_number(total) or 0) - usage.input - usage.output
    if surplus > 0 and (surplus == usage.reasoning or "gemini" in (model or "")):
        return usage._replace(output=usage.output + surplus, reasoning=usage.reasoning or surplus)
    return usage


def response_in(reply: object) -> Response:
    """Empty for anything that is not a provider's reply."""
    try:
        return apis.read_response(apis.APIS["openai-chat"], reply, None) or Response()
    except Unreadable:
        return Response()


def best_usage(reply: object, logged: Usage | None) -> Usage | None:
    """The provider's own figures, unless only the tool's copy of them tells of the cache."""
    own = response_in(reply).usage
    if own is None or not own.input:
        return logged
    return logged if logged and own.read is None and logged.read is not None else own


def is_possible(usage: Usage | None, record: Record) -> bool:
    """A line with no prompt may be a ledger's sum of many calls."""
    most = _MOST_IN_A_CALL if record.request else _MOST_IN_A_SUM
    if usage and usage.input and usage.output is not None:
        return max(usage.input, usage.output, usage.read or 0, usage.write or 0) <= most
    # A provider's figure that is no count at all was left out of `usage`.
    logged = (
        mapping(first(record.response, "usage", "usageMetadata"))
        if isinstance(record.response, dict)
        else {}
    )
    figures = (*logged.values(), *(astuple(usage)[:4] if usage else ()))
    return all(0 <= figure <= most for figure in figures if isinstance(figure, int | float))


def without_usage(record: Record) -> Record:
    reply = record.response
    if isinstance(reply, dict):
        reply = {
            key: value for key, value in reply.items() if key not in ("usage", "usageMetadata")
        }
    return replace(record, response=reply if isinstance(reply, dict) else None, usage=None)


def without_reply(record: Record) -> Record:
    """For a reply that cannot be read. Its usage may be sound all the same."""
    usage = response_in({"usage": first(record.response, "usage", "usageMetadata")}).usage
    return replace(record, response=None, usage=record.usage or usage)
