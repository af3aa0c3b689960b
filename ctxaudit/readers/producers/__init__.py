"""A file per producer. To add one, write its `PRODUCER` and list it here."""

from ctxaudit.readers.producer import Producer
from ctxaudit.readers.producers import records

# The first that recognises an entry reads it.
PRODUCERS: list[Producer] = [records.PRODUCER]
