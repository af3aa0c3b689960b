"""Billed tokens. The dialect goes by the object's shape, since gateways mix them."""

from typing import Any

from msgspec.structs import astuple

from ctxaudit.apis.api import Json
from ctxaudit.apis.fields import get, number, word
from ctxaudit.catalog import PICODOLLARS
from ctxaudit.trace import Usage

MAX_DOLLARS = 10**6  # for one call
TICKS = 10**10  # xAI's, in a dollar


def read_usage(usage: Any) -> Usage | None:
    if isinstance(usage, dict):
        if usage.keys() <= _PLAIN and (tokens := number(usage, "prompt_tokens")) is not None:
            return Usage(tokens, _chat_output(usage, tokens))  # with no details to look through
        for key, dialect in _DIALECTS:
            if key in usage and (tokens := number(usage, key)) is not None:
                billed = with_cost(dialect(usage, tokens), usage)
                return billed._replace(has_fees=True) if _has_fees(usage) else billed
        # What `fix` leaves: the reply's size, without the input figures that no longer apply.
        if outputs := [n for key in _OUTPUT_KEYS if (n := number(usage, key)) is not None]:
            return Usage(0, sum(outputs))
    return None


def picodollars(dollars: Any) -> int | None:
    """Loggers write 0 for a model that they cannot price, so only more than that is a cost."""
    is_cost = type(dollars) in (int, float) and 0 < dollars < MAX_DOLLARS
    return round(dollars * PICODOLLARS) if is_cost else None


def with_cost(billed: Usage, usage: Json) -> Usage:
    """With what the provider or the router says that it charged."""
    if ticks := usage.get("cost_in_usd_ticks") and number(usage, "cost_in_usd_ticks"):
        return billed._replace(cost=ticks * PICODOLLARS // TICKS)
    given = usage.get("cost", usage.get("estimated_cost"))
    if given is None:
        return billed
    cost = picodollars(given.get("total_cost") if isinstance(given, dict) else given)
    if usage.get("is_byok"):  # the router's own charge is then a fee on top of the upstream's
        upstream = picodollars(get(usage, "cost_details", dict).get("upstream_inference_cost"))
        cost = upstream and upstream + (cost or 0)
    return billed._replace(cost=cost)


def _chat(usage: Json, tokens: int) -> Usage:
    # Compatible hosts give the same figures under many names, at either level.
    details = usage | get(usage, "prompt_tokens_details", dict)
    reads = "cached_tokens", "prompt_cache_hit_tokens", "num_cached_tokens"
    writes = "cache_write_tokens", "cache_creation_tokens", "created_cache_tokens"
    split = get(details, "cache_creation_token_details", dict) or get(usage, "cache_creation", dict)
    reasoning = number(usage | get(usage, "completion_tokens_details", dict), "reasoning_tokens")
    return Usage(
        tokens,
        _chat_output(usage, tokens),
        _largest(details, *reads, "cache_read_input_tokens"),
        _largest(details, *writes, "cache_creation_input_tokens"),
        number(split, "ephemeral_1h_input_tokens"),
        reasoning,
    )


def _chat_output(usage: Json, tokens: int) -> int | None:
    """Some hosts count reasoning in the total alone."""
    output = number(usage, "completion_tokens")
    return None if output is None else max(output, (number(usage, "total_tokens") or 0) - tokens)


def _input_tokens(usage: Json, tokens: int) -> Usage:
    if usage.get("input_tokens_details") or "cached_input_tokens" in usage:
        return _responses(usage, tokens)
    whole = _anthropic(usage)
    if "iterations" not in usage:
        return whole
    steps = [(step, _anthropic(step)) for step in get(usage, "iterations", list)]
    sizes = [used.input for step, used in steps if step.get("type") == "message"]
    # The top level leaves out the steps that compact the history or ask an advisor.
    aside = tuple((word(s, "model"), used) for s, used in steps if s.get("type") != "message")
    if len(steps) < 2 and not aside:
        return whole
    figures = (astuple(used)[:5] for _, used in steps)  # from `input` to `long_write`
    totals: Any = map(_sum, *figures)
    context = sizes[-1] if sizes else steps[0][1].input
    return Usage(*totals)._replace(reasoning=whole.reasoning, context=context, side_steps=aside)


def _responses(usage: Json, tokens: int) -> Usage:
    details = usage | get(usage, "input_tokens_details", dict)
    output_details = usage | get(usage, "output_tokens_details", dict)
    return Usage(
        tokens,
        number(usage, "output_tokens"),
        number(details, "cached_tokens", "cached_input_tokens"),
        number(details, "cache_write_tokens", "cache_write_input_tokens"),
        number(get(details, "cache_write_tokens_details", dict), "ttl_12h_tokens"),
        number(output_details, "reasoning_tokens", "reasoning_output_tokens"),
    )


def _anthropic(usage: Json) -> Usage:
    tokens, output = number(usage, "input_tokens") or 0, number(usage, "output_tokens")
    read = number(usage, "cache_read_input_tokens")
    write = number(usage, "cache_creation_input_tokens")
    cached = (read or 0) + (write or 0)
    # Tracing tools borrow these names for an input that includes the cache, and add a total.
    included = cached <= tokens and number(usage, "total_tokens") == tokens + (output or 0)
    return Usage(
        tokens if included else tokens + cached,
        output,
        read,
        write,
        number(get(usage, "cache_creation", dict), "ephemeral_1h_input_tokens"),
        number(get(usage, "output_tokens_details", dict), "thinking_tokens", "reasoning_tokens"),
    )


def _bedrock(usage: Json, tokens: int) -> Usage:
    read = number(usage, "cacheReadInputTokens", "cacheReadInputTokenCount")
    write = number(usage, "cacheWriteInputTokens", "cacheWriteInputTokenCount")
    details = get(usage, "cacheDetails", list)
    long = sum(number(one, "inputTokens") or 0 for one in details if one.get("ttl") == "1h")
    output = number(usage, "outputTokens", "outputTokenCount")
    return Usage(
        tokens + (read or 0) + (write or 0), output, read, write, long if details else None
    )


def _gemini(usage: Json, tokens: int) -> Usage:
    reasoning = number(usage, "thoughtsTokenCount", "thoughts_token_count")
    by_tools = number(usage, "toolUsePromptTokenCount", "tool_use_prompt_token_count")
    return Usage(
        tokens + (by_tools or 0),
        _sum(number(usage, "candidatesTokenCount", "candidates_token_count"), reasoning),
        # Gemini leaves out a count of zero.
        number(usage, "cachedContentTokenCount", "cached_content_token_count") or 0,
        reasoning=reasoning,
        context=tokens if by_tools else None,
    )


def _interactions(usage: Json, tokens: int) -> Usage:
    reasoning = number(usage, "total_thought_tokens")
    output = _sum(number(usage, "total_output_tokens"), reasoning)
    read, by_tools = number(usage, "total_cached_tokens"), number(usage, "total_tool_use_tokens")
    context = tokens if by_tools else None
    return Usage(tokens + (by_tools or 0), output, read or 0, reasoning=reasoning, context=context)


def _ollama(usage: Json, tokens: int) -> Usage:
    return Usage(tokens, number(usage, "eval_count"), number(usage, "prompt_eval_cached_count"))


def _has_fees(usage: Json) -> bool:
    for key, field in _FEES:
        if key in usage and isinstance(usage[key], dict) and usage[key].get(field):
            return True
    return False


def _sum(*figures: int | None) -> int | None:
    given = [figure for figure in figures if figure is not None]
    return sum(given) if given else None


def _largest(node: Json, *keys: str) -> int | None:
    given = [n for key in keys if key in node and (n := number(node, key)) is not None]
    return max(given) if given else None


_PLAIN = frozenset({"prompt_tokens", "completion_tokens", "total_tokens"})
_OUTPUT_KEYS = (
    *("completion_tokens", "output_tokens", "outputTokens"),
    *("candidatesTokenCount", "thoughtsTokenCount"),
)
_FEES = (
    ("prompt_tokens_details", "audio_tokens"),
    ("completion_tokens_details", "audio_tokens"),
    ("server_tool_use", "web_search_requests"),
    ("server_side_tool_usage_details", "web_search_calls"),
    ("cost", "request_cost"),
    ("cost_details", "upstream_inference_request_cost"),
)
_DIALECTS = (
    ("prompt_tokens", _chat),
    ("input_tokens", _input_tokens),
    ("inputTokens", _bedrock),
    ("inputTokenCount", _bedrock),
    ("promptTokenCount", _gemini),
    ("prompt_token_count", _gemini),
    ("total_input_tokens", _interactions),
    ("prompt_eval_count", _ollama),
)
