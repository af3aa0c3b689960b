"""A model of each way in which a prompt cache matches a request."""

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.automatic import AutomaticCache, WholeRequestCache
from ctxaudit.replay.caches.marked import MarkersOnlyCache, MessageEndCache
from ctxaudit.replay.caches.use import PromptCache

__all__ = ["AutomaticCache", "empty_cache"]

_BY_MATCHING: dict[str, type[PromptCache]] = {
    "prefix": AutomaticCache,
    "requests": WholeRequestCache,
    "messages": MessageEndCache,
    "markers": MarkersOnlyCache,
}


def empty_cache(model: Model) -> PromptCache | None:
    return _BY_MATCHING[model.cache.matching](model) if model.cache else None
