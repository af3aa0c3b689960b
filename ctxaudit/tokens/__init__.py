"""Text to token counts, each API's framing, and images."""

from ctxaudit.tokens.choice import ESTIMATED, advice, counter_for, exact_counter, resolve, rivals
from ctxaudit.tokens.comparison import naive_counter
from ctxaudit.tokens.counter import Counter
from ctxaudit.tokens.unseen import UnseenEstimator

__all__ = [
    "ESTIMATED",
    "Counter",
    "UnseenEstimator",
    "advice",
    "counter_for",
    "exact_counter",
    "naive_counter",
    "resolve",
    "rivals",
]
