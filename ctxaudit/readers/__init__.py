"""Files to calls: a file per producer's envelope."""

from ctxaudit.readers.producer import Entry, Skip
from ctxaudit.readers.reading import Progress, Reading, outcomes, read
from ctxaudit.readers.record import Record
from ctxaudit.readers.sources import Source

__all__ = ["Entry", "Progress", "Reading", "Record", "Skip", "Source", "outcomes", "read"]
