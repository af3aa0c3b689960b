"""What is known of each model: window, limits, tokenizer, cache behaviour and prices."""

from ctxaudit.catalog.catalog import AS_OF, Catalog
from ctxaudit.catalog.model import PICODOLLARS, CacheTerms, Model, Rates

__all__ = ["AS_OF", "PICODOLLARS", "CacheTerms", "Catalog", "Model", "Rates"]
