"""Named, documented facts about a call, a session or a prompt, computed on demand."""

from ctxaudit.measures.calls import Calls
from ctxaudit.measures.hits import Hit, Hits, Place
from ctxaudit.measures.topic import Log, NotShown, Topic

# By the names that rules use.
TOPICS: dict[str, type[Topic]] = {
    "calls": Calls,
}

__all__ = ["TOPICS", "Hit", "Hits", "Log", "NotShown", "Place", "Topic"]
