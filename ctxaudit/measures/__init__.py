"""Named, documented facts about a call, a session or a prompt, computed on demand."""

from ctxaudit.measures.budget.estimates import Estimates
from ctxaudit.measures.budget.replies import Replies
from ctxaudit.measures.budget.window import Window
from ctxaudit.measures.cache import Cache
from ctxaudit.measures.calls import Calls
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.measures.history.compaction import Compaction
from ctxaudit.measures.history.content import Content
from ctxaudit.measures.history.growth import History
from ctxaudit.measures.history.memory import Memory
from ctxaudit.measures.retrieval.chunks import Chunks
from ctxaudit.measures.retrieval.citations import Citations
from ctxaudit.measures.retrieval.retrieved import RetrievedText
from ctxaudit.measures.retrieval.sources import Sources
from ctxaudit.measures.text import Text
from ctxaudit.measures.tools.definitions import Tools
from ctxaudit.measures.tools.results import Results
from ctxaudit.measures.zones import Zones

# By the names that rules use.
MEASURES: dict[str, type[MeasureGroup]] = {
    "calls": Calls,
    "zones": Zones,
    "text": Text,
    "window": Window,
    "replies": Replies,
    "estimates": Estimates,
    "cache": Cache,
    "retrieval": RetrievedText,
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

__all__ = ["MEASURES", "MeasureGroup"]
