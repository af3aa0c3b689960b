"""Named, documented facts about a call, a session or a prompt, computed on demand."""

from ctxaudit.measures.budget.estimates import EstimateMeasures
from ctxaudit.measures.budget.replies import ReplyMeasures
from ctxaudit.measures.budget.service import ServiceMeasures
from ctxaudit.measures.budget.window import WindowMeasures
from ctxaudit.measures.cache import CacheMeasures
from ctxaudit.measures.calls import CallMeasures
from ctxaudit.measures.extra_calls import ExtraCallMeasures
from ctxaudit.measures.group import MeasureGroup
from ctxaudit.measures.history.compaction import CompactionMeasures
from ctxaudit.measures.history.content import ContentMeasures
from ctxaudit.measures.history.growth import HistoryMeasures
from ctxaudit.measures.history.memory import MemoryMeasures
from ctxaudit.measures.owner import OwnerMeasures
from ctxaudit.measures.probes import ProbeMeasures
from ctxaudit.measures.retrieval.chunks import ChunkMeasures
from ctxaudit.measures.retrieval.citations import CitationMeasures
from ctxaudit.measures.retrieval.retrieved import RetrievalMeasures
from ctxaudit.measures.retrieval.sources import DocumentMeasures
from ctxaudit.measures.slots import SlotMeasures
from ctxaudit.measures.source import SourceMeasures
from ctxaudit.measures.text import TextMeasures
from ctxaudit.measures.tools.definitions import ToolMeasures
from ctxaudit.measures.tools.results import ResultMeasures
from ctxaudit.measures.zones import ZoneMeasures

# By the names that rules use.
MEASURES: dict[str, type[MeasureGroup]] = {
    "calls": CallMeasures,
    "owner": OwnerMeasures,
    "zones": ZoneMeasures,
    "text": TextMeasures,
    "window": WindowMeasures,
    "replies": ReplyMeasures,
    "service": ServiceMeasures,
    "estimates": EstimateMeasures,
    "cache": CacheMeasures,
    "retrieval": RetrievalMeasures,
    "chunks": ChunkMeasures,
    "sources": DocumentMeasures,
    "citations": CitationMeasures,
    "history": HistoryMeasures,
    "compaction": CompactionMeasures,
    "memory": MemoryMeasures,
    "content": ContentMeasures,
    "slots": SlotMeasures,
    "tools": ToolMeasures,
    "results": ResultMeasures,
    "extra_calls": ExtraCallMeasures,
    "source": SourceMeasures,
    "probes": ProbeMeasures,
}

__all__ = ["MEASURES", "MeasureGroup"]
