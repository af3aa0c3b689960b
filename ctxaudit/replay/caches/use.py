"""What a cache does for one call."""

from abc import ABC, abstractmethod

from ctxaudit.catalog import Model
from ctxaudit.replay.caches.prefix import Prefixes
from ctxaudit.trace import Call
from ctxaudit.trace.frozen import Frozen


class CacheUse(Frozen, frozen=True):
    read: int = 0
    write: int = 0  # tokens billed as written, of either lifetime
    long_write: int = 0
    source: int = -1  # number of the call whose paid write was read


UNUSED = CacheUse()


class PromptCache(ABC):
    def __init__(self, model: Model) -> None:
        self._prefixes = Prefixes(model)
        self.terms = self._prefixes.terms

    @abstractmethod
    def serve(self, call: Call, tokens: int) -> CacheUse:
        """Calls come in order of time, each with its input tokens."""


def is_alive(used: float | None, lifetime: int, now: float | None) -> bool:
    """Calls with no timestamp are taken to fall inside the lifetime."""
    return used is None or now is None or now - used <= lifetime
