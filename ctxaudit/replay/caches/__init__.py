"""A model of each family of prompt cache."""

from collections.abc import Callable

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.automatic import AutomaticCache, DeepSeekCache
from ctxaudit.replay.caches.marked import ClaudeCache, GptMarkedCache
from ctxaudit.replay.caches.use import PromptCache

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
