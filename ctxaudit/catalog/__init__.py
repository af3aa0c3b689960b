"""What is known of each model: window, limits, tokenizer, cache behaviour and prices."""

from ctxaudit.catalog.catalog import AS_OF, Catalog
from ctxaudit.catalog.facts import host_of
from ctxaudit.catalog.model import PICODOLLARS, CacheTerms, Model, Rates
from ctxaudit.catalog.profiles import profile_of, setup_of

__all__ = [
    "AS_OF",
    "PICODOLLARS",
    "CacheTerms",
    "Catalog",
    "Model",
    "Rates",
    "host_of",
    "profile_of",
    "setup_of",
]
