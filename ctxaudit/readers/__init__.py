"""Files to calls: a file per producer. To read a new format, start at `interface.py`."""

from ctxaudit.readers.interface import Record
from ctxaudit.readers.reading import Progress, Reading, outcomes, read
from ctxaudit.readers.routing import SourcedCall
from ctxaudit.readers.sources import Source

__all__ = ["Progress", "Reading", "Record", "Source", "SourcedCall", "outcomes", "read"]
