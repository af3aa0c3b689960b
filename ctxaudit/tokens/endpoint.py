"""Anthropic's count-tokens endpoint. It is sent the prompts, so it is used only when asked for."""

import json
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

from ctxaudit.errors import UsageError
from ctxaudit.tokens.counter import Counter
from ctxaudit.tokens.encodings import well_formed
from ctxaudit.tokens.schemas import literal
from ctxaudit.trace import Call, Count

# The SDK waits between tries for as long as a rate limit asks.
MAX_RETRIES = 8

_FIELDS = ("system", "tools", "tool_choice", "thinking", "output_config")


@cache
def client() -> Any:
    try:
        import anthropic
    except ImportError as error:
        hint = "pip install '.[anthropic]' in a clone of ctxaudit"
        raise UsageError(f"--tokenizer api needs the anthropic package: {hint}") from error
    return anthropic.Anthropic(max_retries=MAX_RETRIES)


class Asking:
    """Takes each call's total from the endpoint, and shares it among blocks by the estimate."""

    def __init__(self, estimate: Counter, model: str) -> None:
        self._estimate, self._model = estimate, model
        self.text, self.part = estimate.text, estimate.part

    def call(self, call: Call, body: dict[str, Any] | None = None) -> Count:
        count = self._estimate.call(call)
        if body is None or call.api != "anthropic":
            return count
        # A cloud's name for the model means nothing to Anthropic's own API.
        is_own_name = call.model.startswith("claude-") and "@" not in call.model
        request = {"model": call.model if is_own_name else self._model}
        request |= {key: body[key] for key in ("messages", *_FIELDS) if key in body}
        total = _remembered(well_formed(literal(request)))
        if total is None:
            return count
        missing = total - call._replace(counted=count).own_tokens
        return Count("api", True, count.head, count.tail + missing)


def _remembered(request: str) -> int | None:
    """The cache holds a count under a hash, and nothing of the prompt."""
    from platformdirs import user_cache_path

    key = sha256(f"{client().base_url}\n{request}".encode()).hexdigest()
    path = user_cache_path("ctxaudit") / "counts-v1" / key
    with suppress(OSError, ValueError):
        return int(path.read_text())
    total = _ask(json.loads(request))
    if total is not None:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(total))
    return total


def _ask(request: dict[str, Any]) -> int | None:
    """`None` for a request that the endpoint cannot count, such as one for a retired model."""
    import anthropic

    if not (client().api_key or client().auth_token):
        raise UsageError("--tokenizer api needs a key in ANTHROPIC_API_KEY")
    try:
        return int(client().messages.count_tokens(**request).input_tokens)
    except anthropic.APIStatusError as error:
        if error.status_code in (400, 404, 413):
            return None
        raise UsageError(f"the count-tokens endpoint answered {error.status_code}") from error
    except anthropic.APIError as error:
        raise UsageError(f"cannot reach the count-tokens endpoint: {error.message}") from error
