"""The bill by any key: a day, a tenant, a tool, a cause. The rows always add up to it."""

from ctxaudit.attribution.breakdown import Share, attribute
from ctxaudit.attribution.tables import PART_KEYS, Keys

__all__ = ["PART_KEYS", "Keys", "Share", "attribute"]
