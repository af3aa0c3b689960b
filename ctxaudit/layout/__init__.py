"""Finds retrieved chunks and memory inside a block's text."""

from ctxaudit.layout.finding import find_layout
from ctxaudit.layout.style import Style

__all__ = ["Style", "find_layout"]
