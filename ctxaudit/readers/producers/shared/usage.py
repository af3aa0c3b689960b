"""Token counts in the dialects of frameworks and gateways."""

from dataclasses import replace
from typing import Any

from ctxaudit import apis
from ctxaudit.apis import Response, Unreadable
from ctxaudit.readers.producers.shared.fields import first, mapping, whole_number
from ctxaudit.readers.record import Record
from ctxaudit.trace import Usage

# Names that frameworks, gateways and ledgers give to counts, where no provider does.
_READ = (
    *("input_token_details/cache_read", "cachedInputTokens", "cached_tokens"),
    *("cache_read_tokens", "prompt_cache_read_tokens"),
)
_WRITE = ("input_token_details/cache_creation", "cache_write_tokens", "prompt_cache_write_tokens")
_REASONING = ("output_token_details/reasoning", "reasoning_tokens", "reasoningTokens")
_ANTHROPIC_READ, _ANTHROPIC_WRITE = "cache_read_input_tokens", "cache_creation_input_tokens"


def usage_in(value: Any, cache_included: bool = False) -> Usage | None:
    """Usage in any dialect. Some tools borrow Anthropic's names but count the cache as input."""
    fields = mapping(value)
    if not cache_included and first(fields, "promptTokens", *_READ, *_WRITE, *_REASONING) is None:
        usage = apis.read_usage(fields)
        return usage if usage and usage.input else None
    usage = billed(
        first(fields, "input_tokens", "prompt_tokens", "promptTokens", "inputTokens"),
        first(fields, "output_tokens", "completion_tokens", "completionTokens", "outputTokens"),
        read=first(fields, *_READ, _ANTHROPIC_READ),
        write=first(fields, *_WRITE, _ANTHROPIC_WRITE),
        reasoning=first(fields, *_REASONING),
        total=first(fields, "total_tokens", "totalTokens"),
    )
    long_write = whole_number(first(fields, "input_token_details/ephemeral_1h_input_tokens"))
    if usage and long_write:
        return usage._replace(write=max(usage.write or 0, long_write), long_write=long_write)
    return usage


def billed(
    prompt: Any, output: Any, *, read: Any, write: Any, reasoning: Any, total: Any = None
) -> Usage | None:
    """Counts whose input should include the cache. It is added if the figures show otherwise."""
    prompt, output, read, write = map(whole_number, (prompt, output, read, write))
    cached = (read or 0) + (write or 0)
    if prompt is None or not (prompt or cached):
        return None
    if cached > prompt or whole_number(total) == prompt + cached + (output or 0):
        prompt += cached
    return Usage(prompt, output, read, write, reasoning=whole_number(reasoning))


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


def without_reply(record: Record) -> Record:
    """For a reply that cannot be read. Its usage may be sound all the same."""
    usage = response_in({"usage": first(record.response, "usage", "usageMetadata")}).usage
    return replace(record, response=None, usage=record.usage or usage)
