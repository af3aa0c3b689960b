"""Trace-to-trace rewrites. A finding's saving, a what-if and a fix are all made of these."""

from ctxaudit.changes.change import Change, Remedy
from ctxaudit.changes.editor import Editor

# In the order in which they combine: content first, then its order, then the cache.
_CHANGES: list[Change] = [
    # Retrieval
    # History and tool results
    # Tools and limits
    # Model and price
    # Cache
]
CHANGES = {change.name: change for change in _CHANGES}

__all__ = ["CHANGES", "Change", "Editor", "Remedy"]
