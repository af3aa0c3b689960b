"""Finds retrieved chunks and memory inside a block's text, and reads a call's chunks back."""

from ctxaudit.layout.finding import find_layout
from ctxaudit.layout.sent.retrieval import Basis, Retrieval, Sent
from ctxaudit.layout.sent.retrievals import Retrievals
from ctxaudit.layout.style import Style

__all__ = ["Basis", "Retrieval", "Retrievals", "Sent", "Style", "find_layout"]
