"""Text to token counts, each API's framing, and images."""

from ctxaudit.tokens.choice import ESTIMATED, advice, counter_for, exact_counter, resolve, rivals
from ctxaudit.tokens.comparison import naive_counter
from ctxaudit.tokens.counter import Counter

__all__ = [
    "ESTIMATED",
    "Counter",
    "advice",
    "counter_for",
    "exact_counter",
    "naive_counter",
    "resolve",
    "rivals",
]
