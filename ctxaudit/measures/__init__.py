"""Named, documented facts about a call, a session or a prompt, computed on demand."""

from ctxaudit.measures.budget.estimates import Estimates
from ctxaudit.measures.budget.replies import Replies
from ctxaudit.measures.budget.window import Window
from ctxaudit.measures.cache.topic import Cache
from ctxaudit.measures.calls import Calls
from ctxaudit.measures.history.compaction import Compaction
from ctxaudit.measures.history.content import Content
from ctxaudit.measures.history.growth import History
from ctxaudit.measures.history.memory import Memory
from ctxaudit.measures.hits import Hit, Hits, Place
from ctxaudit.measures.retrieval.chunks import Chunks
from ctxaudit.measures.retrieval.citations import Citations
from ctxaudit.measures.retrieval.sources import Sources
from ctxaudit.measures.retrieval.supply import Supply
from ctxaudit.measures.text import Text
from ctxaudit.measures.tools.definitions import Tools
from ctxaudit.measures.tools.results import Results
from ctxaudit.measures.topic import Log, NotShown, Topic
from ctxaudit.measures.zones import Zones

# By the names that rules use.
TOPICS: dict[str, type[Topic]] = {
    "calls": Calls,
    "zones": Zones,
    "text": Text,
    "window": Window,
    "replies": Replies,
    "estimates": Estimates,
    "cache": Cache,
    "retrieval": Supply,
    "chunks": Chunks,
    "sources": Sources,
    "citations": Citations,
    "history": History,
    "compaction": Compaction,
    "memory": Memory,
    "content": Content,
    "tools": Tools,
    "results": Results,
}

__all__ = ["TOPICS", "Hit", "Hits", "Log", "NotShown", "Place", "Topic"]
