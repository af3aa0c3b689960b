"""The bill by any key: a day, a tenant, a tool, a cause. The rows always add up to it."""

from ctxaudit.attribution.breakdown import Share, shares_of
from ctxaudit.attribution.spending import Spending, spending_of
from ctxaudit.attribution.tables import PART_KEYS, Keys, check_keys

__all__ = ["PART_KEYS", "Keys", "Share", "Spending", "check_keys", "shares_of", "spending_of"]
