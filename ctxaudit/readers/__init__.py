"""Files to calls: a file per producer's envelope."""

from ctxaudit.readers.reading import Progress, Reading, read
from ctxaudit.readers.sources import Source

__all__ = ["Progress", "Reading", "Source", "read"]
