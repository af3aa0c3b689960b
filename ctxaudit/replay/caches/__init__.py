"""A model of each family of prompt cache."""

from collections.abc import Callable

from ctxaudit.catalog import Cache, Model
from ctxaudit.replay.caches.automatic import AutomaticCache, DeepSeekCache
from ctxaudit.replay.caches.marked import ClaudeCache, GptMarkedCache
from ctxaudit.replay.caches.use import PromptCache
from ctxaudit.trace import Call

__all__ = ["FAMILIES", "MARKED_FAMILIES", "AutomaticCache", "longest_lifetime"]

FAMILIES: dict[str, Callable[[Model], PromptCache]] = {
    "claude": ClaudeCache,
    "gpt-markers": GptMarkedCache,
    "gpt": AutomaticCache,
    "gemini": AutomaticCache,
    "vllm": AutomaticCache,
    "deepseek": DeepSeekCache,
}
# The families that take cache markers and charge for writes.
MARKED_FAMILIES = "claude", "gpt-markers"


def longest_lifetime(call: Call, cache: Cache) -> int:
    """That the call's API can ask for: Chat Completions has no word for GPT's longer one."""
    is_withheld = cache.family == "gpt-markers" and call.api == "openai-chat"
    return cache.lifetime if is_withheld else cache.long_lifetime or cache.lifetime
