"""Named, documented facts about a call, a session or a prompt, computed on demand."""

from ctxaudit.measures.cache import Cache
from ctxaudit.measures.calls import Calls
from ctxaudit.measures.compaction import Compaction
from ctxaudit.measures.content import Content
from ctxaudit.measures.estimates import Estimates
from ctxaudit.measures.fit import window_use
from ctxaudit.measures.history import History
from ctxaudit.measures.hits import Hit, Hits, Place
from ctxaudit.measures.memory import Memory
from ctxaudit.measures.replies import Replies
from ctxaudit.measures.results import Results
from ctxaudit.measures.retrieval.chunks import Chunks
from ctxaudit.measures.retrieval.citations import Citations, supported_share
from ctxaudit.measures.retrieval.sourced import retrievals
from ctxaudit.measures.retrieval.sources import Sources
from ctxaudit.measures.retrieval.supply import Supply, metadata_share, retrieved_share, sent_share
from ctxaudit.measures.text import Text
from ctxaudit.measures.tools import Tools
from ctxaudit.measures.topic import Log, NotShown, Topic
from ctxaudit.measures.window import Window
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

__all__ = [
    "TOPICS",
    "Hit",
    "Hits",
    "Log",
    "NotShown",
    "Place",
    "Topic",
    "metadata_share",
    "retrievals",
    "retrieved_share",
    "sent_share",
    "supported_share",
    "window_use",
]
